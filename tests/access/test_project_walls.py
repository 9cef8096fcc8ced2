"""Two stores hold the same shop, and one also holds a second project, filled with a marker word.

Every route is found from the application and asked the same of both, by callers who have a role in the shop alone.
The replies must be equal, so not even a count or an error message tells that the second project exists.
"""

import json
import re
import shutil
from contextlib import closing
from functools import partial
from itertools import product
from pprint import pformat
from typing import get_args
from urllib.parse import quote

import pytest
from fastapi.dependencies.utils import get_flat_params
from fastapi.routing import iter_route_contexts

from monitor.core.clock import HOUR
from monitor.evaluation.configured_judges import DEFAULT_CHECKS
from monitor.web.access.rules import declared_rule
from tests.support.access import ACCESS, ROOT_TOKEN, bearer, visitor
from tests.support.traffic import shop_turns
from tests.support.watch import NOW, Watch

MARKER = "zebrafish"
SETTINGS = {
    "access": {
        "admin_tokens": [*ACCESS["admin_tokens"], {"token": "shop-admin", "projects": ["shop"]}],
        "read_tokens": [{"token": "shop-viewer", "projects": ["shop"]}],
        "ingest_tokens": [{"token": f"send-{name}", "project": name} for name in ("shop", "other", MARKER)],
    },
    "segments": {"metadata": ["plan"]},
    "judges": [
        *({"check": name} for name in DEFAULT_CHECKS),
        {"name": f"no_{MARKER}", "check": "must_not_include", "phrases": [MARKER], "when": {"project": [MARKER]}},
    ],
}
# Pages read these from the address without declaring them.
ALWAYS_ASKED = ("project", "environment", "q", "tag")


def opened(folder):
    watch = Watch(folder, **SETTINGS)
    watch.http.headers.update(bearer(ROOT_TOKEN))
    return watch


def fill(watch, project):
    """Give a project turns, an alert, labels, a case and a change, all named after it. Returns their ids."""
    call = {"name": f"{project}_tool", "arguments": {"a": project}, "result": project, "error": f"{project} broke"}
    turns = [
        turn
        | dict.fromkeys(("release", "model"), f"{project}-{'new' if number >= 330 else 'old'}")
        | {"id": f"{project}-{number}", "session_id": f"{project}-s{number // 2}", "user_id": f"{project}-u"}
        | {"input": f"About {project}", "tags": [project], "environment": project, "metadata": {"plan": project}}
        | {"tool_calls": [call] if number % 50 == 49 else []}
        for number, turn in enumerate(shop_turns(400, lambda n, _: 0.9 if n >= 330 else 0.02))
    ]
    send, turn = partial(watch.http.post, headers=bearer(f"send-{project}")), f"{project}-399"
    send("/api/v1/turns", json=turns).raise_for_status()
    send("/api/v1/feedback", json={"turn_id": turn, "name": project, "value": 0, "comment": project}).raise_for_status()
    send("/api/v1/changes", json={"name": f"{project} index"}).raise_for_status()
    assert send("/api/v1/turns", json={project: project, "time": project}).status_code == 400
    watch.run()
    label = {"turn_id": turn, "label": "fail", "category": project, "note": project, "by": project}
    watch.post("labels", [label, label | {"judge": "answered"}])
    watch.post("cases", {"turn_id": turn, "state": "accepted"})
    watch.run()
    watch.now = NOW + HOUR
    review = watch.http.get("/review", params={"project": project}).text
    modes = watch.http.get("/api/v1/failure-modes", params={"project": project}).json().get("items", [])
    return {
        "turn": turn,
        "session": f"{project}-s199",
        "alert": watch.items("alerts", project=project)[0]["id"],
        "mode": modes[0]["id"] if modes else project,
        "ticket": re.search(r'name="ticket" value="(.*?)"', review)[1],
    }


@pytest.fixture(scope="module")
def stores(tmp_path_factory):
    """The store with the shop alone, the one with both projects, and the ids in each project."""
    folder = tmp_path_factory.mktemp("walls")
    with closing(opened(folder / "alone")) as watch:
        own = fill(watch, "shop")
    shutil.copytree(folder / "alone", folder / "both")
    with closing(opened(folder / "alone")) as alone, closing(opened(folder / "both")) as both:
        both.now = alone.now = NOW + HOUR
        foreign = fill(both, MARKER)
        # All streams share one budget of false alarms, so their number shows in each one's sensitivity.
        alone.http.post("/api/v1/turns", json={"input": "Hi"}, headers=bearer("send-other")).raise_for_status()
        for watch in (alone, both):
            watch.run()
        yield alone, both, own, foreign


def value_for(name, ids, otherwise):
    """Guess from a parameter's name which id it takes."""
    kinds = {"pick": "ticket", "last": "ticket", "into": "mode", "id": "mode"}
    return next((ids[kind] for kind in ids if kind in name or kinds.get(name) == kind), otherwise)


def paths(route, ids):
    """The route's path with each combination of ids and listed choices."""
    choices = {
        field.name: get_args(field.field_info.annotation) or [value_for(field.name, ids, "answered")]
        for field in route.dependant.path_params
    }
    for values in product(*choices.values()):
        yield route.path_format.format(**{name: quote(str(v)) for name, v in zip(choices, values, strict=True)})


def routes_for_a_project(watch, *, reading):
    for route in iter_route_contexts(watch.http.app.routes):
        rule = declared_rule(route)
        if hasattr(route, "dependant") and rule.role not in ("anyone", "sender") and not rule.all_projects:
            yield from ((method, route) for method in route.methods if (method == "GET") == reading)


def reads(route, own, foreign):
    """Requests that do not mention the second project, and then requests that ask for it."""
    for path in paths(route, own):
        yield path, {}
        yield path, {"by": "tag", "since": "all" if not path.startswith("/api") else "7d"}
    yield from ((path, {}) for path in set(paths(route, foreign)) - set(paths(route, own)))
    takes_text = [
        field.alias
        for field in get_flat_params(route.dependant)
        if field.field_info.in_.value == "query"
        and str in (field.field_info.annotation, *get_args(field.field_info.annotation))
        and field.alias not in ("since", "until", "cursor")
    ]
    for name in dict.fromkeys([*ALWAYS_ASKED, *takes_text]):
        yield next(paths(route, foreign if name == "project" else own)), {name: value_for(name, foreign, MARKER)}


def comparable(reply):
    """The status and text, less the row number in `as_of`. Rows are numbered across projects, as the manual says."""
    return f"{reply.status_code} " + re.sub(r"(as_of\D{1,12}\d+)_\d+", r"\1", reply.text)


def difference(first, second):
    at = next((i for i, (a, b) in enumerate(zip(first, second, strict=False)) if a != b), min(len(first), len(second)))
    return f"{first[max(0, at - 80) : at + 80]!r} != {second[max(0, at - 80) : at + 80]!r}"


def test_another_project_changes_nothing_that_is_read(stores):
    alone, both, own, foreign = stores
    leaks, shown_to_root = {}, set()
    for _, route in routes_for_a_project(both, reading=True):
        token = "shop-viewer" if declared_rule(route).role == "viewer" else "shop-admin"
        clients = [visitor(watch, **bearer(token)) for watch in (alone, both)]
        for path, query in reads(route, own, foreign):
            expected, reply = (client.get(path, params=query) for client in clients)
            assert reply.status_code < 500, (path, query)
            if comparable(reply) != comparable(expected):
                leaks.setdefault(route.path, (query, difference(comparable(expected), comparable(reply))))
            elif MARKER in reply.text.lower() and MARKER not in f"{path}{query}":
                leaks.setdefault(route.path, (query, "shows the marker"))
        alone.http.get(next(paths(route, foreign)))  # A download is audited, so both stores must get it.
        if MARKER in both.http.get(next(paths(route, foreign))).text:
            shown_to_root.add(route.path)
    assert not leaks, pformat(leaks, width=400)
    # The same requests do find the marker where there is no wall.
    assert {"/", "/status", "/metrics", "/api/v1/labels", "/api/v1/audit", "/alerts/{alert_id}"} < shown_to_root


def bodies(route, foreign):
    """Bodies that aim at the second project, with and without its name, from the fields that the route takes."""
    values = {"label": "fail", "hours": 1, "note": "Seen", "title": "Renamed", "state": "rejected"}
    values |= {"turn_id": foreign["turn"], "session": foreign["session"], "into": foreign["mode"]}
    models = [field.field_info.annotation for field in route.dependant.body_params]
    fields = {name for model in models for m in (model, *get_args(model)) for name in getattr(m, "model_fields", ())}
    body = {name: value for name, value in values.items() if name in (fields or ("turn_id", "label"))}
    return [body, *(body | {"project": project} for project in (MARKER, "shop") if not fields or "project" in fields)]


def test_nothing_in_another_project_can_be_changed_or_found_by_trying(stores):
    alone, both, _, foreign = stores

    def second_project():
        replies = (
            both.http.get(path, params={"project": MARKER})
            for _, route in routes_for_a_project(both, reading=True)
            if route.path.startswith("/api/v1/") and not re.search(r"status|audit|\.jsonl", route.path)
            for path in paths(route, foreign)
        )
        return {reply.url.path: reply.text for reply in replies}

    before, leaks = second_project(), {}
    clients = [visitor(watch, **bearer("shop-admin")) for watch in (alone, both)]
    for method, route in routes_for_a_project(both, reading=False):
        for path, body in product(paths(route, foreign), bodies(route, foreign)):
            sent = {"params": body} if method == "DELETE" else {"json": body}
            expected, reply = (client.request(method, path, **sent) for client in clients)
            if (reply.status_code, reply.text) != (expected.status_code, expected.text):
                leaks.setdefault(f"{method} {route.path}", (json.dumps(body), difference(expected.text, reply.text)))
    assert not leaks, pformat(leaks, width=400)
    assert second_project() == before


def buttons_actions(page):
    """The addresses that a page's buttons post to. A form without a button offers nothing."""
    forms = [form for form in re.findall(r"(?s)<form.*?</form>", page) if "<button" in form]
    return re.findall(r'data-post="(.*?)"', "".join([*forms, *re.findall(r"<button[^>]*>", page)]))


def test_a_page_offers_no_action_that_the_role_cannot_use(stores):
    _, both, own, _ = stores
    actions = list(routes_for_a_project(both, reading=False))
    offered = {}
    for role in ("viewer", "admin"):
        client, offered[role] = visitor(both, **bearer(f"shop-{role}")), set()
        for _, route in routes_for_a_project(both, reading=True):
            page = "" if route.path.startswith("/api") else client.get(next(paths(route, own))).text
            offered[role] |= {(route.path, action) for action in buttons_actions(page)}
    assert not offered["viewer"], pformat(offered["viewer"])
    assert offered["admin"]
    assert [x for x in offered["admin"] if not any(route.path_regex.match(x[1]) for _, route in actions)] == []
