"""Reads the configuration from its file and the environment."""

import os
import re
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError

from monitor.config import Config
from monitor.core.errors import InputError, explain, key_path

DEFAULT_FILE = Path("turnwatch.yaml")
OVERRIDES = {"TURNWATCH_DATA_DIR": "data_dir", "TURNWATCH_DATABASE_URL": "database_url", "TURNWATCH_KEY": "key"}
VARIABLE = re.compile(r"\$\{(\w+)\}")


def load_config(path: Path | None = None) -> Config:
    """Raises InputError, naming the key and the fix. Validators find the file's folder in `info.context`."""
    if path is None and DEFAULT_FILE.exists():
        path = DEFAULT_FILE
    settings = _read(path) if path else {}
    settings |= {key: os.environ[name] for name, key in OVERRIDES.items() if os.environ.get(name)}
    _add_credentials(settings)
    try:
        return Config.model_validate(settings, context={"folder": path.parent if path else Path()})
    except ValidationError as error:
        raise InputError(f"{path or 'configuration'}: {explain(error)}") from None


def _add_credentials(settings: dict[str, Any]) -> None:
    access = settings["access"] = settings.get("access") or {}
    if not isinstance(access, dict) or not isinstance(tokens := access.get("ingest_tokens") or [], list):
        return  # Validation names the fault.
    if password := os.environ.get("TURNWATCH_PASSWORD"):
        access["password"] = password
    if token := os.environ.get("TURNWATCH_INGEST_TOKEN"):
        access["ingest_tokens"] = [*tokens, {"token": token}]


def _read(path: Path) -> dict[str, Any]:
    try:
        settings = yaml.safe_load(path.read_bytes())
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except yaml.MarkedYAMLError as error:
        # The library's own message quotes the line, which may hold a secret.
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise InputError(f"{path}{line}: not valid YAML: {error.problem}") from None
    except (yaml.YAMLError, ValueError, RecursionError):
        raise InputError(f"{path}: not valid YAML in UTF-8") from None
    if not isinstance(settings or {}, dict):
        raise InputError(f"{path}: expected keys such as 'judges:' at the top level")
    return dict(_expand(settings or {}, path, ()))


def _expand(value: Any, path: Path, location: tuple[int | str, ...]) -> Any:
    if isinstance(value, dict):
        return {key: _expand(item, path, (*location, key)) for key, item in value.items()}
    if isinstance(value, list):
        return [_expand(item, path, (*location, index)) for index, item in enumerate(value)]
    if not isinstance(value, str):
        return value
    try:
        return VARIABLE.sub(lambda name: os.environ[name[1]], value)
    except KeyError as missing:
        raise InputError(f"{path}: {key_path(location)}: set the environment variable {missing.args[0]}") from None
