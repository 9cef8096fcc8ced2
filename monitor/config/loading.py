"""Reads the configuration from its file and the environment."""

import logging
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError

from monitor.config import Config
from monitor.core.errors import InputError, explain, key_path

log = logging.getLogger(__name__)

DEFAULT_FILE = Path("turnwatch.yaml")
OVERRIDES = {"TURNWATCH_DATA_DIR": "data_dir", "TURNWATCH_DATABASE_URL": "database_url", "TURNWATCH_KEY": "key"}
VARIABLE = re.compile(r"\$\{(\w+)\}")


def load_config(path: Path | None = None) -> Config:
    """Read and validate the configuration, and log a warning for each key that the file gives twice.

    Raises InputError, naming the key and the fix. Validators find the file's folder in `info.context`.
    """
    if path is None and DEFAULT_FILE.exists():
        path = DEFAULT_FILE
    settings, duplicates = _read(path) if path else ({}, [])
    for warning in duplicates:
        log.warning(warning)
    settings |= {key: os.environ[name] for name, key in OVERRIDES.items() if os.environ.get(name)}
    _add_credentials(settings)
    context = {"folder": path.parent if path else Path(), "duplicate_keys": duplicates}
    try:
        return Config.model_validate(settings, context=context)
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


def _read(path: Path) -> tuple[dict[str, Any], list[str]]:
    try:
        content = path.read_bytes()
        settings = yaml.safe_load(content)
        duplicates = [f"{path}: {warning}" for warning in _duplicate_keys(yaml.compose(content), (), set())]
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
    return dict(_expand(settings or {}, path, ())), duplicates


def _duplicate_keys(node: yaml.Node | None, location: tuple[int | str, ...], seen: set[int]) -> Iterator[str]:
    """Yield a warning for each key that a mapping repeats. YAML loaders keep the last and drop the rest silently."""
    if id(node) in seen:  # An alias of a node that was already read.
        return
    seen.add(id(node))
    if isinstance(node, yaml.SequenceNode):
        for index, item in enumerate(node.value):
            yield from _duplicate_keys(item, (*location, index), seen)
    elif isinstance(node, yaml.MappingNode):
        lines: dict[str, int] = {}
        for key, value in node.value:
            name, line = str(key.value), key.start_mark.line + 1
            if name in lines and name != "<<":  # Repeated merge keys are all applied.
                yield (
                    f"'{key_path((*location, name))}' is given twice, on lines {lines[name]} and {line}, "
                    "so the first is ignored. Put both under one key."
                )
            lines[name] = line
            yield from _duplicate_keys(value, (*location, name), seen)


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
