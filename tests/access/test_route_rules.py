"""Walks every route of the application, so a new route is covered without being listed here."""

import re

from fastapi.routing import iter_route_contexts

from monitor.web.access.rules import declared_rule
from tests.support.access import bearer, visitor, with_token

ROLES = ["viewer", "reviewer", "admin"]
# A route that is added to one of these two lists needs a second look.
OPEN_TO_ANYONE = {"/healthz", "/readyz", "/static/{name}", "/login", "/login/sso", "/login/sso/callback", "/logout"}
POSTS_FOR_VIEWERS = {"/turns", "/mcp", "/api/v1/harvest", "/actions/account/password"}
LEAST_RULE = {
    r"/(api/v1/|actions/)?(users|people|tokens)\b.*": "admin of all projects",
    r"/(api/v1/)?audit|/api/v1/forget": "admin",
}


def operations(watch):
    for route in iter_route_contexts(watch.http.app.routes):
        for method in sorted((route.methods or {"GET", "POST"}) - {"HEAD"}):
            yield method, route.path, declared_rule(route)


def test_every_route_declares_a_rule_that_fits_what_it_does(watch):
    for method, path, rule in operations(watch):
        assert rule, f"put @needs(ROLE) under the decorator of {method} {path}"
        assert (rule.role == "anyone") == (path in OPEN_TO_ANYONE), path
        assert rule.role != "viewer" or method == "GET" or path in POSTS_FOR_VIEWERS, f"a viewer may {method} {path}"
        assert all(str(rule) == least for paths, least in LEAST_RULE.items() if re.fullmatch(paths, path)), path


def test_every_route_lets_in_exactly_the_roles_of_its_rule(root):
    callers = {(role, projects): with_token(root, role, projects) for role in ROLES for projects in (None, ("shop",))}
    sender = with_token(root, "sender")
    strangers = [visitor(root), visitor(root, **bearer("tw_wrong")), visitor(root, cookie="turnwatch_login=wrong")]
    walked = [operation for operation in operations(root) if operation[2].role != "anyone"]
    assert {"/", "/v1/traces", "/metrics", "/api/v1/openapi.json", "/people"} < {path for _, path, _ in walked}
    for method, path, rule in walked:

        def outcome(client, method=method, path=path):
            status = client.request(method, re.sub(r"\{.*?\}", "1", path)).status_code
            assert status < 500, (method, path)
            return status if status in (401, 403) else "let in"

        assert [outcome(client) for client in strangers] == [401] * 3, (method, path)
        assert outcome(sender) == ("let in" if rule.role == "sender" else 401), (method, path)
        for (role, projects), client in callers.items():
            if rule.role == "sender":
                expected = 401
            else:
                has_role = ROLES.index(role) >= ROLES.index(rule.role) and not (rule.all_projects and projects)
                expected = "let in" if has_role else 403
            assert outcome(client) == expected, (method, path, role, projects)


def test_a_route_without_a_rule_is_only_for_admins_of_all_projects(open_watch):
    watch = open_watch(access={"admin_tokens": ["all", {"token": "some", "projects": ["shop"]}]})
    watch.http.app.get("/api/v1/forgotten")(lambda: "reached")
    answers = [watch.http.get("/api/v1/forgotten", headers=bearer(token)).status_code for token in ("all", "some")]
    assert answers == [200, 403]


def test_the_openapi_document_gives_each_operations_role(watch):
    paths = watch.http.get("/api/v1/openapi.json").json()["paths"]
    assert all("x-role" in operation for methods in paths.values() for operation in methods.values())
    assert (paths["/api/v1/turns"]["get"]["x-role"], paths["/api/v1/turns"]["post"]["x-role"]) == ("viewer", "sender")
