"""The OpenAPI document describes every request and reply, and real replies agree with it."""

import re

import pytest
from jsonschema import Draft202012Validator

from monitor.alerts.records import list_alerts
from monitor.core.projects import ALL_PROJECTS
from monitor.diagnostics.status import status
from monitor.metrics.rates import report
from monitor.metrics.traffic import traffic_report
from monitor.store import turns
from monitor.store.scope import Scope
from monitor.turns.records import turn_records
from tests.support.page_text import text_of
from tests.support.pages import FULL_TURN, ids_in

WITHOUT_BODY = (
    "/api/v1/failure-modes/{mode_id}/{decision}",
    "/api/v1/judges/{name}/learn",
    "/api/v1/judges/{name}/{action}",
    "/api/v1/judge-drafts/{draft_id}/{action}",
)


@pytest.fixture(scope="module")
def document(filled):
    return filled.http.get("/api/v1/openapi.json").json()


def operations(document):
    return [(method, path, operation) for path, own in document["paths"].items() for method, operation in own.items()]


def is_typed(schema, document):
    """Whether a schema names its fields, and so do the items of a list. A format of others' needs only its name."""
    if "$ref" in schema:
        return is_typed(document["components"]["schemas"][schema["$ref"].rpartition("/")[2]], document)
    if "anyOf" in schema:
        return all(is_typed(one, document) for one in schema["anyOf"] if one.get("type") != "null")
    if schema.get("type") == "array":
        return is_typed(schema.get("items", {}), document)
    if fields := schema.get("properties"):
        return "items" not in fields or is_typed(fields["items"], document)
    return schema.get("description", "").startswith(("OTLP's", "Prometheus's"))


def test_every_operation_has_a_role_a_description_and_a_typed_request_and_reply(document):
    faults = []
    for method, path, operation in operations(document):
        code, reply = next(iter(operation["responses"].items()))
        messages = {} if code == "204" else {"reply": reply}
        if "requestBody" in operation or (method in ("post", "put", "patch") and path not in WITHOUT_BODY):
            messages["request"] = operation.get("requestBody", {})
        for name, message in messages.items():
            schemas = [own["schema"] for own in message.get("content", {}).values()]
            if not schemas or not all(is_typed(schema, document) for schema in schemas):
                faults.append(f"{method} {path}: the {name} is not typed")
        if not operation["x-role"] or (operation["summary"].istitle() and "description" not in operation):
            faults.append(f"{method} {path}: no role or no description")
    assert faults == []


def closed(schema):
    """The schema, with every field that it does not declare forbidden."""
    if isinstance(schema, list):
        return list(map(closed, schema))
    if not isinstance(schema, dict):
        return schema
    inner = {key: closed(value) for key, value in schema.items()}
    return inner | {"additionalProperties": False} if "properties" in schema and "type" in schema else inner


def test_real_replies_hold_only_what_the_document_says(filled, document):
    ids = ids_in(filled)
    values = {"alert_id": ids["new_mode"], "mode_id": ids["mode"], "turn_id": "full"}
    values |= {"judge": "right", "name": "right", "before": "v1", "after": "v2"}
    components, checked = closed(document["components"]), 0
    for method, path, operation in operations(document):
        described = operation["responses"].get("200", {}).get("content", {}).get("application/json")
        needed = [p for p in operation.get("parameters", ()) if p["required"]]
        if method == "get" and described and all(p["name"] in values for p in needed):
            query = {p["name"]: values[p["name"]] for p in needed if p["in"] == "query"}
            response = filled.http.get(path.format(**values), params=query)
            assert response.status_code == 200, path
            Draft202012Validator(described["schema"] | {"components": components}).validate(response.json())
            checked += 1
    assert checked >= 20


def test_a_request_that_is_taken_and_an_error_agree_with_the_document(filled, document):
    operation = document["paths"]["/api/v1/turns"]["post"]
    request = Draft202012Validator(operation["requestBody"]["content"]["application/json"]["schema"])
    assert [request.is_valid(body) for body in (FULL_TURN, [FULL_TURN], {"output": "Hi"})] == [True, True, False]
    assert list(operation["responses"]) == ["200", "default"]
    refused = filled.http.get("/api/v1/turns", params={"limit": "many"})
    Draft202012Validator(closed(document["components"]["schemas"]["Error"])).validate(refused.json())


def spelled_out(value):
    """The value, with whole numbers kept apart from the floats that equal them."""
    if isinstance(value, dict):
        return {key: spelled_out(own) for key, own in value.items()}
    return list(map(spelled_out, value)) if isinstance(value, list | tuple) else repr(value)


def test_typing_a_reply_changes_no_field_or_value(filled):
    scope = Scope(ALL_PROJECTS)
    with filled.monitor.store.read() as db:
        records = {
            "alerts": list_alerts(db, scope),
            "report": report(db, scope),
            "report/traffic": traffic_report(db, scope),
        }
        (turn,) = turn_records(db, turns.find(db, ["full"], ALL_PROJECTS))
    assert spelled_out({name: filled.items(name) for name in records}) == spelled_out(records)
    assert spelled_out(filled.turn("full")) == spelled_out(turn)
    assert spelled_out(filled.status()) == spelled_out(status(filled.monitor, ALL_PROJECTS))


def test_the_api_page_shows_roles_fields_and_formats(filled):
    page = text_of(filled, "/api")
    assert re.search(
        r"POST /api/v1/turns [^/]* role: sender .*? Request application/json .*? input string, required", page
    )
    assert "fired_at date-time When it was noticed." in page
    assert "application/x-protobuf or application/json" in page
