"""Converts between a judge's settings and the fields of the editor's form, which are all text."""

import inspect
import json
from collections.abc import Mapping
from dataclasses import dataclass
from types import UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

from judges import Check, Judge, checks
from judges.instructions import READABLE
from monitor.config.judge_settings import JudgeSettings
from monitor.config.judges import When
from monitor.core.errors import InputError

FieldKind = Literal["text", "lines", "json", "choice"]

FILTERS = tuple(key for key in When.model_fields if key != "metadata")
PLAIN_KEYS = ("name", "title", "failure_phrase")
MODEL_KEYS = ("question", "passes_when", "fails_when", "pass_at", "scope", "max_steps", "model")
DEFAULTS = {"scope": "turn", "model": "default"}


@dataclass(frozen=True, slots=True)
class OptionField:
    """One option of a built-in check, as the form asks for it."""

    name: str
    kind: FieldKind
    is_required: bool
    default: str
    choices: tuple[str, ...] = ()


def built_in_checks() -> dict[str, Check]:
    """Return the checks that a page may use, by name."""
    return {name: getattr(checks, name) for name in checks.__all__}


def option_fields(check: str) -> list[OptionField]:
    """Return a field for each option of a built-in check, from its function's signature."""
    function = built_in_checks()[check].function
    hints, fields = get_type_hints(function), []
    for parameter in list(inspect.signature(function).parameters.values())[1:]:
        hint, is_required = hints[parameter.name], parameter.default is parameter.empty
        hint = get_args(hint)[0] if get_origin(hint) in (Union, UnionType) else hint
        choices = ("no", "yes") if hint is bool else get_args(hint) if get_origin(hint) is Literal else ()
        kinds: dict[Any, FieldKind] = {tuple: "lines", dict: "json"}
        default = "" if is_required else _as_text(parameter.default)
        kind: FieldKind = "choice" if choices else kinds.get(get_origin(hint), "text")
        fields.append(OptionField(parameter.name, kind, is_required, default, choices))
    return fields


def form_values(given: Mapping[str, Any]) -> dict[str, str]:
    """Return the text of each field for these settings, which may be incomplete."""
    values = {key: _as_text(given.get(key)) for key in (*PLAIN_KEYS, *MODEL_KEYS, "choices", "pass_on")}
    values |= {f"option.{key}": _as_text(value) for key, value in given.get("options", {}).items()}
    values |= {f"when.{key}": _as_text(value) for key, value in given.get("when", {}).items()}
    values |= dict(zip(("scale_from", "scale_to"), map(_as_text, given.get("scale", ())), strict=False))
    values["rate"] = _as_text(given.get("rate") and given["rate"] * 100)
    judge = JudgeSettings.read(dict(given)).entry().definition() if given.get("question") else Judge("", "")
    if isinstance(judge, Judge):
        values |= {f"field.{field}": "optional" for field in judge.may_read}
        values |= {f"field.{field}": "required" for field in judge.reads}
        # The order is part of a judge's version, so a change of title alone must keep it.
        values["field_order"] = " ".join([*judge.reads, *judge.may_read])
    return values


def read_form(form: Mapping[str, str]) -> JudgeSettings:
    """Return the settings that a form's fields describe. Raises InputError."""
    texts = {key: text.replace("\r\n", "\n") for key, text in form.items() if text.strip()}
    given: dict[str, Any] = {key: texts[key].strip() for key in PLAIN_KEYS if key in texts}
    when: dict[str, Any] = {key: _lines(texts[f"when.{key}"]) for key in FILTERS if f"when.{key}" in texts}
    if "when.metadata" in texts:
        when["metadata"] = _json("metadata", texts["when.metadata"])
    given |= {"when": when} if when else {}
    return JudgeSettings.read(given | (_check_settings(texts) if "check" in texts else _model_settings(texts)))


def _check_settings(texts: Mapping[str, str]) -> dict[str, Any]:
    options: dict[str, Any] = {}
    for field in option_fields(texts["check"]) if texts["check"] in checks.__all__ else ():
        text = texts.get(f"option.{field.name}", field.default)
        if text == field.default:
            continue
        if field.kind == "lines":
            # An expected tool call may come with its arguments.
            takes_objects = field.name == "tools"
            options[field.name] = [_json(field.name, x) if takes_objects and x[0] == "{" else x for x in _lines(text)]
        else:
            options[field.name] = _json(field.name, text) if field.kind == "json" else text
    return {"check": texts["check"], "options": options}


def _model_settings(texts: Mapping[str, str]) -> dict[str, Any]:
    given: dict[str, Any] = {k: texts[k].strip() for k in MODEL_KEYS if texts.get(k) not in (None, DEFAULTS.get(k))}
    given |= {key: _lines(texts[key]) for key in ("choices", "pass_on") if key in texts}
    if "scale_from" in texts or "scale_to" in texts:
        given["scale"] = [texts.get("scale_from"), texts.get("scale_to")]
    if "rate" in texts:
        try:
            given["rate"] = round(float(texts["rate"]) / 100, 10)
        except ValueError:
            raise InputError("rate: expected a percentage, such as 20") from None
    fields = dict.fromkeys([*texts.get("field_order", "").split(), *READABLE])
    for key, need in (("reads", "required"), ("may_read", "optional")):
        given[key] = [field for field in fields if texts.get(f"field.{field}") == need]
    if not given["reads"]:
        raise InputError("Under “What the model sees”, make at least one part required.")
    return given


def _as_text(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, list | tuple):
        return "\n".join(map(_as_text, value))
    if isinstance(value, dict):
        return json.dumps(value, ensure_ascii=False)
    return "" if value is None else f"{value:.12g}" if isinstance(value, float) else str(value)


def _lines(text: str) -> list[str]:
    return [line.strip() for line in text.split("\n") if line.strip()]


def _json(name: str, text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        raise InputError(f'{name}: expected JSON, such as {{"key": "value"}}') from None
