"""Writes docs/configuration.md from the configuration's models: `python -m tests.docs.reference`."""

import json
import re

from monitor.config import Config
from tests.support.needs import ROOT

PAGE = ROOT / "docs" / "configuration.md"
INTRODUCTION = """# Configuration

<!-- Generated from monitor/config by `python -m tests.docs.reference`. -->

Settings live in `turnwatch.yaml`, or in the file that `--config` or `TURNWATCH_CONFIG` names. The file and each of its
sections are optional. `${NAME}` in a value is read from the environment. `turnwatch init` writes a commented file, and
`turnwatch doctor` tests it. A change takes effect when the process restarts.
"""
TYPE_NAMES = {"string": "text", "integer": "whole number", "boolean": "true or false", "object": "mapping"}


def forms(schema):
    """The alternatives that a value may take, less null."""
    if "anyOf" in schema:
        return [form for option in schema["anyOf"] for form in forms(option)]
    return [] if schema.get("type") == "null" else [schema]


def sections(definitions, schema, path):
    """Yields the path and schema of every section at or under this one."""
    for form in forms(schema):
        if "$ref" in form:
            yield from sections(definitions, definitions[form["$ref"].rpartition("/")[2]], path)
        elif "properties" in form:
            yield path, form
            if form["title"] == "Example":
                continue  # The rest of its fields are a turn's.
            for key, value in form["properties"].items():
                yield from sections(definitions, value, f"{path}.{key}".lstrip("."))
        elif "items" in form:
            yield from sections(definitions, form["items"], f"{path}[]")
        elif isinstance(form.get("additionalProperties"), dict):
            yield from sections(definitions, form["additionalProperties"], f"{path}.NAME")


def type_name(schema):
    def name(form):
        if choices := form.get("enum") or ([form["const"]] if "const" in form else None):
            return ", ".join(f"`{choice}`" for choice in choices)
        if form.get("type") == "array":
            return f"list of {type_name(form['items'])}" if "enum" in form.get("items", {}) else "list"
        return "section" if "$ref" in form else TYPE_NAMES.get(form.get("type"), form.get("type", "any"))

    return " or ".join(dict.fromkeys(map(name, forms(schema))))


def row(key, schema, is_required):
    default = schema.get("default")
    shown = "" if default in (None, []) or isinstance(default, dict) else f"`{json.dumps(default, ensure_ascii=False)}`"
    meaning = " ".join(schema.get("description", "").split()).replace("|", "\\|")
    shown = re.sub(r'^`"(.*)"`$', r"`\1`", shown)
    return f"| `{key}` | {type_name(schema)} | {'required' if is_required else shown} | {meaning} |"


def all_sections():
    schema = Config.model_json_schema()
    return list(sections(schema["$defs"], schema, ""))


def page():
    lines, places = [INTRODUCTION], {}
    for path, section in all_sections():
        places.setdefault(section["title"], (section, []))[1].append(path)
    for section, (path, *others) in places.values():
        lines += [f"## `{path}`" if path else "## Top level", ""]
        lines += [f"Also {', '.join(f'`{other}`' for other in others)}.", ""] if others else []
        lines += [" ".join(section["description"].split()), ""] if "description" in section else []
        lines += ["| key | type | default | meaning |", "|---|---|---|---|"]
        for key, value in section["properties"].items():
            if "description" in value or (type_name(value) != "section" and section["title"] != "Example"):
                lines.append(row(key, value, key in section.get("required", ())))
        lines.append("")
    return "\n".join(lines)


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
