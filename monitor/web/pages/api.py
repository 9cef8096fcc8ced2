"""The JSON API's reference, drawn from its OpenAPI document."""

from typing import Any

from fastapi import Response

from monitor.web.access.rules import needs
from monitor.web.pages.view import TheView, page_router

router = page_router()


@router.get("/api")
@needs("viewer")
def api_page(view: TheView) -> Response:
    document = view.request.app.openapi()
    schemas = document.get("components", {}).get("schemas", {})
    groups: dict[str, list[dict[str, Any]]] = {}
    for path, methods in document["paths"].items():
        for method, operation in methods.items():
            fields = [_field(p["name"], p, p["schema"], p["required"]) for p in operation.get("parameters", ())]
            content = operation.get("requestBody", {}).get("content", {})
            body = _record(content.get("application/json", {}).get("schema", {}), schemas)
            fields += [
                _field(name, {"in": "body"}, schema, name in body.get("required", ()))
                for name, schema in body.get("properties", {}).items()
            ]
            shown = {"method": method.upper(), "path": path, "fields": fields, "accepts": list(content)}
            groups.setdefault(operation.get("tags", ["other"])[0], []).append(operation | shown)
    return view.render("api", groups=groups, document_url=view.request.app.openapi_url)


def _record(schema: dict[str, Any], schemas: dict[str, Any]) -> dict[str, Any]:
    """The object that a body holds one or many of."""
    if "$ref" in schema:
        return dict(schemas.get(schema["$ref"].rpartition("/")[2], {}))
    inner = schema.get("anyOf") or schema.get("oneOf") or [schema.get("items")]
    return _record(inner[0], schemas) if inner[0] else schema


def _field(name: str, parameter: dict[str, Any], schema: dict[str, Any], required: bool) -> dict[str, Any]:
    kinds = (
        " | ".join(map(str, one["enum"])) if "enum" in one else one.get("type", "object")
        for one in schema.get("anyOf", [schema])
    )
    return {
        "name": name,
        "place": parameter["in"],
        "type": " or ".join(kind for kind in kinds if kind != "null"),
        "required": required,
        "description": parameter.get("description") or schema.get("description", ""),
    }
