"""The `init` and `doctor` commands, which write and test the settings."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from monitor.cli.options import AsJson, ConfigFile, opened
from monitor.cli.output import print_json, print_table, remark

app = typer.Typer()


@app.command()
def init(
    starter_cases: Annotated[
        bool, typer.Option("--starter-cases", help="Also add edge and adversarial cases to golden.jsonl.")
    ] = False,
    config: ConfigFile = None,
) -> None:
    """Write a commented turnwatch.yaml."""
    from importlib.resources import files

    path = config or Path("turnwatch.yaml")
    if starter_cases:
        from monitor.golden.starter_cases import add_starter_cases

        golden = path.with_name("golden.jsonl")
        remark(f"Added {add_starter_cases(golden)} starter cases to {golden}. `turnwatch gate` runs them.")
        if path.exists():
            return
    with path.open("xb") as file:
        file.write(files("monitor.config").joinpath("starter.yaml").read_bytes())
    remark(f"Wrote {file.name}. Edit it, then run `turnwatch doctor`.")


@app.command()
def doctor(as_json: AsJson = False, config: ConfigFile = None) -> None:
    """Test the settings, store, models and channels, and preview recent turns."""
    from monitor.diagnostics.doctor.examination import examine

    with opened(config) as monitor:
        findings = list(examine(monitor))
    if as_json:
        print_json(map(asdict, findings))
    else:
        print_table(["", "subject", "finding"], ([f.level, f.subject, f.message] for f in findings))
    if any(finding.level == "problem" for finding in findings):
        raise typer.Exit(1)
