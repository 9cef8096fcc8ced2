"""Takes the gate's judges from a server, or from a file that was exported from one."""

import json
from collections.abc import Collection, Iterator
from pathlib import Path

from pydantic import ValidationError

from monitor.config import Config
from monitor.core.errors import InputError, explain
from monitor.evaluation.configured_judges import judge_entries
from monitor.evaluation.judge_export import JudgeExport
from monitor.golden.server_client import ask_server

LARGEST_FILE = 50_000_000


def read_judges(source: str, token: str | None) -> JudgeExport:
    """Return the judges of the server at this address, or of the file at this path."""
    if "://" in source:
        return ask_server("--judges", "GET", f"{source.rstrip('/')}/api/v1/judges.json", token, JudgeExport)
    with Path(source).open("rb") as file:
        content = file.read(LARGEST_FILE + 1)
    if len(content) > LARGEST_FILE:
        raise InputError(f"{source}: a file of judges may take {LARGEST_FILE // 1_000_000} MB")
    try:
        # From bytes, `json` also reads a byte order mark, and the UTF-16 that PowerShell's `>` writes.
        return JudgeExport.model_validate(json.loads(content))
    except ValidationError as error:
        raise InputError(f"{source}: {explain(error)}") from None
    except (ValueError, RecursionError):
        raise InputError(f"{source}: expected the JSON that `turnwatch judges --out` writes") from None


def with_exported_judges(config: Config, export: JudgeExport) -> Config:
    """Return the configuration with these judges in place of its own of the same names. Its models run them."""
    entries = {entry.name: entry for entry in judge_entries(config)}
    for exported in export.judges:
        try:
            entries[exported.settings.name] = exported.entry()
        except InputError as error:
            raise InputError(f"--judges: {exported.settings.name}: {error}") from None
    return config.model_copy(update={"judges": tuple(entries.values())})


def differences(config: Config, export: JudgeExport, used: Collection[str]) -> Iterator[str]:
    """Yield a note for each of the `used` judges that does not run here as it does on the server."""
    for exported in export.judges:
        name, model = exported.settings.name, config.models.get(exported.settings.model or "default")
        if name in used and exported.judged_by and model and model.model != exported.judged_by:
            yield f"{name} ran on {model.model} here, but runs on {exported.judged_by} on the server."
    for name in sorted(export.left_out.keys() & used):
        yield f"{name} is this configuration's own, since the server could not export it: {export.left_out[name]}"
