"""The JSON API's reference, drawn from its OpenAPI document."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from fastapi import Response

from monitor.web.access.rules import needs
from monitor.web.openapi import Schema
from monitor.web.pages.view import TheView, page_router

router = page_router()
FIRST_TAGS = ("read", "ingest", "alerts", "failure modes", "cases")
DEEPEST = 2
"""How many levels of objects within objects are listed. The document has them all."""


@dataclass(frozen=True, slots=True)
class FieldRow:
    """One parameter, or one field of a body. `depth` counts the objects that it is inside."""

    name: str
    type: str
    is_required: bool
    description: str
    depth: int = 0


@router.get("/api")
@needs("viewer")
def api_page(view: TheView) -> Response:
    """List every operation, with its role, parameters, body and reply."""
    document = view.request.app.openapi()
    schemas = SchemaReader(document["components"]["schemas"])
    groups: dict[str, list[dict[str, Any]]] = {tag: [] for tag in FIRST_TAGS}
    for path, methods in document["paths"].items():
        for method, operation in methods.items():
            status, reply = next(iter(operation["responses"].items()))
            shown = {
                "method": method.upper(),
                "path": path,
                "parameters": list(map(schemas.parameter, operation.get("parameters", ()))),
                "body": schemas.content(operation.get("requestBody", {})),
                "status": status,
                "reply": schemas.content(reply),
            }
            groups.setdefault(operation.get("tags", ["other"])[0], []).append(operation | shown)
    return view.render("api", groups=groups, document_url=view.request.app.openapi_url)


class SchemaReader:
    """Turns the document's JSON Schemas into rows that a person can read."""

    def __init__(self, named: dict[str, Schema]) -> None:
        self._named = named

    def parameter(self, parameter: Schema) -> FieldRow:
        """Return the row of a parameter in the path or the query."""
        schema = parameter["schema"]
        description = parameter.get("description") or schema.get("description", "")
        return FieldRow(parameter["name"], self._type_of(schema), parameter["required"], description)

    def content(self, message: Schema) -> dict[str, Any] | None:
        """Return the media types, description and fields of a request's or reply's body, or None if it has none."""
        if not (content := message.get("content")):
            return None
        schema = next(iter(content.values()))["schema"]
        description = self._object_in(schema).get("description", "")
        return {"media_types": list(content), "description": description, "fields": list(self._fields(schema, 0))}

    def _resolved(self, schema: Schema) -> Schema:
        return self._named[schema["$ref"].rpartition("/")[2]] if "$ref" in schema else schema

    def _object_in(self, schema: Schema) -> Schema:
        """Return the object that a value is, or is a list or mapping of."""
        schema = self._resolved(schema)
        if "properties" in schema:
            return schema
        inner = schema.get("anyOf") or [schema.get("items") or schema.get("additionalProperties")]
        found = (self._object_in(one) for one in inner if isinstance(one, dict))
        return next((one for one in found if "properties" in one), schema)

    def _fields(self, schema: Schema, depth: int) -> Iterator[FieldRow]:
        record = self._object_in(schema)
        for name, own in record.get("properties", {}).items():
            description = own.get("description") or self._object_in(own).get("description", "")
            yield FieldRow(name, self._type_of(own), name in record.get("required", ()), description, depth)
            if depth < DEEPEST:
                yield from self._fields(own, depth + 1)

    def _type_of(self, schema: Schema) -> str:
        schema = self._resolved(schema)
        if "anyOf" in schema:
            return " or ".join(map(self._type_of, schema["anyOf"]))
        if values := schema.get("enum") or ([schema["const"]] if "const" in schema else None):
            return " | ".join(map(str, values))
        if schema.get("items"):
            return f"list of {self._type_of(schema['items'])}"
        if isinstance(inner := schema.get("additionalProperties"), dict):
            return f"mapping to {self._type_of(inner)}"
        return str(schema.get("format") or schema.get("type", "any"))
