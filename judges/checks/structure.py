"""Checks of an answer that a program will read."""

import json
import re
from typing import Annotated, Any, NoReturn

from pydantic import AfterValidator

from judges.code import check
from judges.turn import Turn
from judges.verdict import Verdict

FENCED = re.compile(r"```\w*\s(.*)```", re.DOTALL)


def _is_schema(schema: dict[str, Any]) -> dict[str, Any]:
    from jsonschema import SchemaError, validators

    try:
        validators.validator_for(schema).check_schema(schema)
    except SchemaError as error:
        raise ValueError(f"not a JSON Schema: {error.message}") from None
    return schema


def _refuse(constant: str) -> NoReturn:
    raise ValueError(f"{constant} is not a JSON value")


@check
def valid_json(
    turn: Turn, *, schema: Annotated[dict[str, Any], AfterValidator(_is_schema)] | None = None, fenced: bool = False
) -> Verdict:
    """The answer is JSON, and fits the schema if one is given. `fenced` allows a Markdown fence around it."""
    if not turn.output:
        return Verdict.skipped("no answer")
    inner = FENCED.fullmatch(turn.output.strip()) if fenced else None
    try:
        value = json.loads(inner[1] if inner else turn.output, parse_constant=_refuse)
    except ValueError as error:
        return Verdict.failed(f"not JSON: {error}")
    return Verdict.passed() if schema is None else _fit(value, schema)


def _fit(value: Any, schema: dict[str, Any]) -> Verdict:
    from jsonschema import exceptions, validators
    from referencing import Registry

    # An empty registry, or a `$ref` would be fetched from the network.
    validator = validators.validator_for(schema)(schema, registry=Registry())
    error = exceptions.best_match(validator.iter_errors(value))
    return Verdict.failed(f"{error.json_path}: {error.message}"[:300]) if error else Verdict.passed()
