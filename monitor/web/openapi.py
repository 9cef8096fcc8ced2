"""The OpenAPI document: what FastAPI cannot work out from the routes' signatures."""

from importlib.metadata import version
from typing import Any

from fastapi import FastAPI
from fastapi.routing import iter_route_contexts
from pydantic import BaseModel

from monitor.web.access.rules import UNDECLARED, declared_rule
from monitor.web.replies.base import Error

Schema = dict[str, Any]

PARAMETERS = {
    "since": "The start of the period: an ISO 8601 time, or an age such as 30m, 24h or 7d.",
    "until": "The end of the period, in the same form as `since`.",
    "project": "Only this project.",
    "environment": "Only this environment.",
    "cursor": "The `next` of the page before.",
    "limit": "The most items on one page.",
    "by": "A dimension, such as release, prompt, model, tag or metadata.plan.",
    "before": "The value of the dimension to compare with.",
    "after": "The value of the dimension to compare.",
}
"""What a query parameter means, wherever its route does not say."""


def schema_of(model: type[BaseModel]) -> Schema:
    """Return a model's JSON Schema with no references, so that it can stand anywhere in the document."""
    schema = model.model_json_schema()
    definitions = schema.pop("$defs", {})

    def expanded(node: Any) -> Any:
        if isinstance(node, list):
            return list(map(expanded, node))
        if not isinstance(node, dict):
            return node
        target = definitions[node["$ref"].rpartition("/")[2]] if "$ref" in node else {}
        return {key: expanded(value) for key, value in (target | node).items() if key != "$ref"}

    return dict(expanded(schema))


def json_body(model: type[BaseModel], *, many: bool = False) -> Schema:
    """Return the `openapi_extra` of a route that parses its own JSON body. With `many`, it also takes an array."""
    one = schema_of(model)
    return body_of({"application/json": {"anyOf": [one, {"type": "array", "items": one}]} if many else one})


def body_of(schemas: dict[str, Schema]) -> Schema:
    """Return the `openapi_extra` of a route that reads its own body, given a schema for each media type."""
    return {"requestBody": {"required": True, "content": _content(schemas)}}


def reply_of(schemas: dict[str, Schema]) -> dict[int | str, Schema]:
    """Return the `responses` of a route that writes its own reply, given a schema for each media type."""
    return {200: {"content": _content(schemas)}}


def _content(schemas: dict[str, Schema]) -> Schema:
    return {media_type: {"schema": schema} for media_type, schema in schemas.items()}


def complete_document(app: FastAPI) -> None:
    """Make the app's OpenAPI document state each operation's role (`x-role`), parameters and errors."""
    generate = app.openapi

    def generate_completed() -> Schema:
        if app.openapi_schema:
            return app.openapi_schema
        document = generate()
        document["info"]["version"] = version("turnwatch")
        components = document["components"]
        components["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
        # FastAPI describes its own 422 reply, which the application never gives.
        for name in ("HTTPValidationError", "ValidationError"):
            components["schemas"].pop(name, None)
        components["schemas"]["Error"] = schema_of(Error)
        for route in iter_route_contexts(app.routes):
            rule = declared_rule(route) or UNDECLARED
            for method, operation in document["paths"].get(route.path_format, {}).items():
                if method.upper() in (route.methods or ()):
                    operation |= {"x-role": str(rule), "security": [] if rule.role == "anyone" else [{"token": []}]}
                    _complete_operation(operation)
        return document

    app.openapi = generate_completed  # type: ignore[method-assign]


def _complete_operation(operation: Schema) -> None:
    for parameter in operation.get("parameters", ()):
        if parameter["in"] == "query" and parameter["name"] in PARAMETERS:
            parameter.setdefault("description", PARAMETERS[parameter["name"]])
    operation["responses"].pop("422", None)
    error = _content({"application/json": {"$ref": "#/components/schemas/Error"}})
    operation["responses"].setdefault("default", {"description": "The request was refused.", "content": error})
