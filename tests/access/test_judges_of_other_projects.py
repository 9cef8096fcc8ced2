"""A judge that is limited to some projects exists only for their readers."""

from monitor.store import queues
from tests.support.access import bearer, open_as_root, with_token
from tests.support.saved_judges import saved, work

SECRET = {"check": "must_not_include", "phrases": ["bluebird"]}
IN_BOTH = {"check": "answered", "when": {"project": ["Shop", "payroll"]}}


def test_a_judge_shows_only_in_its_projects_and_names_no_other(open_watch):
    senders = [{"token": f"send-{name}", "project": name} for name in ("shop", "payroll")]
    hidden = SECRET | {"name": "hidden_file", "when": {"project": ["payroll"]}}
    watch = open_as_root(open_watch, {"ingest_tokens": senders}, judges=[hidden, IN_BOTH | {"name": "both_file"}])
    for name in ("shop", "payroll"):
        watch.http.post("/api/v1/turns", json={"input": "Hi", "output": "OK"}, headers=bearer(f"send-{name}"))
    work(watch, queues.SETTLE)
    options = {"check": "must_not_include", "options": {"phrases": ["bluebird"]}, "when": hidden["when"]}
    for name in ("hidden_saved", "both_saved"):
        saved(watch, None, name=name, **options)
    saved(watch, None, name="both_saved", **IN_BOTH)
    shop = with_token(watch, "admin", ["shop"])

    lists = ["/judges", "/review", "/alerts", "/turns", "/api/v1/judges", "/api/v1/judges.json"]
    for path in (*lists, "/judges/both_file", "/judges/both_saved", "/api/v1/judges/both_saved/revisions"):
        text = shop.get(path).raise_for_status().text
        assert "both_" in text, path
        assert [word for word in ("hidden_", "bluebird", "payroll") if word in text] == [], path
    for name in ("hidden_file", "hidden_saved"):
        for method, path in (
            ("GET", "/judges/{}"),
            ("GET", "/judge-editor?judge={}"),
            ("GET", "/api/v1/judges/{}/revisions"),
            ("POST", "/api/v1/judges/{}/pause"),
        ):
            assert shop.request(method, path.format(name)).status_code == 404, (path, name)
        assert "bluebird" in watch.http.get(f"/judges/{name}?project=shop").text
    assert "hidden_" not in watch.http.get("/alerts?project=shop").text
    exported = watch.http.get("/api/v1/judges.json?project=shop").json()["judges"]
    assert [x["settings"]["when"]["project"] for x in exported] == [["Shop", "payroll"]] * 2
