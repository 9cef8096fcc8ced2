"""Reads the file of `--values`: the team's own fixtures, to replay in place of invented personal data."""

import json
import re
from collections.abc import Sequence
from pathlib import Path

import yaml

from exporters.case import Case
from exporters.synthetic_pii import PLACEHOLDER, USER_ID, Fixtures
from monitor.config.privacy import TYPES, PrivacyConfig
from monitor.config.section import suggest
from monitor.core.errors import InputError

LARGEST_FILE = 2**20
BARE_PLACEHOLDER = re.compile(r"[A-Z][A-Z0-9_]*_[0-9a-f]{4,}")
EXAMPLE = "'EMAIL: qa@example.com'"


def read_values(path: Path, cases: Sequence[Case], privacy: PrivacyConfig) -> Fixtures:
    """Read a YAML mapping from a type or a placeholder to its values. Raises InputError, naming the line.

    A type must be one that the scrubber knows or that one of the `cases` holds, so that a typo is not ignored.
    """
    in_cases = {found[1] for case in cases for found in PLACEHOLDER.finditer(json.dumps(case.record()))}
    types = sorted({*TYPES, *privacy.patterns, *in_cases, USER_ID})
    fixtures: dict[str, tuple[str, ...]] = {}
    for key_node, value_node in _entries(path):
        try:
            key, values = _key(key_node, types), _values(value_node)
            if key in fixtures:
                raise ValueError("this type or placeholder is given twice; a type can take a list of values")
            if len(values) > 1 and (key == USER_ID or key not in types):
                raise ValueError("give one value here; only a type of personal data takes a list")
        except ValueError as error:
            raise InputError(f"{path}, line {key_node.start_mark.line + 1}: {error}") from None
        fixtures[key] = values
    return fixtures


def _entries(path: Path) -> list[tuple[yaml.Node, yaml.Node]]:
    """Return the file's keys and values as YAML nodes, which keep each value as it was typed.

    Loading the YAML would turn +380501234567 into a number, and 007 into 7.
    """
    with path.open("rb") as file:
        content = file.read(LARGEST_FILE + 1)
    if len(content) > LARGEST_FILE:
        raise InputError(f"{path}: a file of values may be up to 1 MB")
    try:
        root = yaml.compose(content, yaml.SafeLoader)
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise InputError(f"{path}{line}: not valid YAML: {error.problem}") from None
    except (yaml.YAMLError, RecursionError):
        raise InputError(f"{path}: not valid YAML in UTF-8") from None
    if not isinstance(root, yaml.MappingNode):
        raise InputError(f"{path}: expected lines such as {EXAMPLE}, with a space after the colon")
    return list(root.value)


def _key(node: yaml.Node, types: list[str]) -> str:
    key = node.value.strip() if isinstance(node, yaml.ScalarNode) else ""
    if PLACEHOLDER.search(key):
        return key
    if (type_ := re.sub(r"[\s-]+", "_", key.strip("<>").upper())) in types:
        return type_
    if BARE_PLACEHOLDER.fullmatch(key):
        return f"<{key}>"
    hint = suggest(key, [type_.lower() for type_ in types])
    raise ValueError(f"expected a type, or a placeholder such as <EMAIL_3fa9>. {hint}")


def _values(node: yaml.Node) -> tuple[str, ...]:
    items = node.value if isinstance(node, yaml.SequenceNode) else [node]
    texts = [item.value.strip() for item in items if isinstance(item, yaml.ScalarNode) and item.tag[-5:] != ":null"]
    if not items or len(texts) < len(items) or not all(texts):
        raise ValueError(f"expected a value or a list of values, as in {EXAMPLE}; quote one that starts with # or {{")
    return tuple(dict.fromkeys(texts))
