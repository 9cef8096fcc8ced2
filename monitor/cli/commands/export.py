"""The `export` command, which converts the golden file for other tools."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from monitor.cli.options import ConfigFile
from monitor.cli.output import remark

if TYPE_CHECKING:
    from exporters import Case
    from monitor.config import Config

app = typer.Typer()

Format = Literal[
    "promptfoo", "deepeval", "ragas", "inspect", "openai-evals", "langsmith", "braintrust", "csv", "langfuse"
]


@app.command()
def export(
    golden: Annotated[Path, typer.Argument(dir_okay=False, help="The golden file.")],
    format_: Annotated[Format, typer.Option("--format", case_sensitive=False, help="The tool to write for.")],
    out: Annotated[str, typer.Option(help="The file to write or, for langfuse, the dataset's name.")],
    split: Annotated[
        Literal["dev", "holdout", "all"], typer.Option(help="Which split of the cases to export.")
    ] = "all",
    known_failures: Annotated[bool, typer.Option(help="Include the known failures.")] = True,
    holdout: Annotated[bool, typer.Option(help="Include the holdout.")] = True,
    values: Annotated[
        Path | None, typer.Option(dir_okay=False, help="A YAML file of your own test values to use for placeholders.")
    ] = None,
    config: ConfigFile = None,
) -> None:
    """Convert the golden file for another tool, with invented values in place of its placeholders."""
    from exporters.golden import read_cases, replace_file
    from exporters.synthetic_pii import replay_of
    from monitor.config.loading import load_config
    from monitor.core.errors import InputError
    from monitor.core.text.plurals import counted
    from monitor.golden.file_errors import as_input
    from monitor.golden.values_file import read_values

    with as_input():
        in_file = read_cases(golden)
    settings, path = load_config(config), Path(out)
    fixtures = read_values(values, in_file, settings.privacy) if values else {}
    cases = [
        replay_of(case, fixtures).case
        for case in in_file
        if split in ("all", case.split)
        if (known_failures or not case.known_failure) and (holdout or case.split != "holdout")
    ]
    if format_ == "langfuse":
        _upsert(cases, out, settings)
    elif path.resolve() == golden.resolve() or path.is_dir():
        raise InputError(f"--out: {out} is {'a folder' if path.is_dir() else 'the golden file'}; name a new file")
    else:
        path.parent.mkdir(parents=True, exist_ok=True)
        replace_file(path, _converted(cases, format_, settings))
    left_out = f", and left out {len(in_file) - len(cases):,}" if len(cases) < len(in_file) else ""
    remark(f"Exported {counted(len(cases), 'case')} to {out}{left_out}.")
    if format_ != "promptfoo" and (known := sum(case.known_failure for case in cases)):
        remark(f"That includes {counted(known, 'known failure')}, which may fail there: see --no-known-failures.")


def _converted(cases: Sequence["Case"], format_: Format, settings: "Config") -> bytes:
    from exporters.formats import datasets, promptfoo
    from exporters.formats.spreadsheet import spreadsheet
    from monitor.golden.grading.criteria import Criteria

    if format_ == "promptfoo":
        criteria = Criteria(settings, scrub=lambda value: value)
        judges = {
            name: configured.judge
            for case in cases
            for name in case.criteria
            if (configured := criteria.configured(name))
        }
        if names := promptfoo.left_out(cases, judges, has_model="default" in settings.models):
            remark(f"promptfoo gets no assertion for {', '.join(names)}; `turnwatch gate` checks those.")
        return promptfoo.promptfoo(cases, judges, has_model="default" in settings.models)
    return {
        "deepeval": datasets.deepeval,
        "ragas": datasets.ragas,
        "inspect": datasets.inspect,
        "openai-evals": datasets.openai_evals,
        "langsmith": datasets.langsmith,
        "braintrust": datasets.braintrust,
        "csv": spreadsheet,
    }[format_](cases)


def _upsert(cases: Sequence["Case"], name: str, settings: "Config") -> None:
    from exporters.http import HttpError
    from exporters.langfuse_dataset import upsert_dataset
    from monitor.core.errors import InputError, UnavailableError

    if given := settings.langfuse:
        account = [given.base_url, given.public_key, given.secret_key.get_secret_value()]
    else:
        account = [os.environ.get("LANGFUSE_BASE_URL") or os.environ.get("LANGFUSE_HOST", "")]
        account += [os.environ.get(f"LANGFUSE_{kind}_KEY", "") for kind in ("PUBLIC", "SECRET")]
    if not all(account):
        raise InputError(
            "add the 'langfuse' section, or set LANGFUSE_BASE_URL, LANGFUSE_PUBLIC_KEY and LANGFUSE_SECRET_KEY"
        )
    try:
        upsert_dataset(cases, name, *account)
    except HttpError as error:
        raise UnavailableError(f"{error}; running the export again is safe") from None
