from monitor.core.clock import DAY
from monitor.store.active_projects import active_projects
from tests.support.traffic import otlp, root_span


def turn(id_, **fields):
    return {"id": id_, "input": "Hi?", "output": "Hello", **fields}


def test_a_new_project_past_the_limit_is_refused_until_another_has_been_idle(open_watch, database_url):
    watch = open_watch(database_url=database_url, ingest={"max_projects": 2})
    watch.post("turns", [turn("1", project="a"), turn("2", project="b")])
    refused = watch.http.post("/api/v1/turns", json=[turn("3", project="a"), turn("4", project="c")])
    assert (refused.status_code, "ingest.max_projects" in refused.text) == (400, True)
    answer = watch.send_otlp(otlp(root_span(1, "Hi?", "Hello"), resource={"turnwatch.project": "c"}))
    assert b"ingest.max_projects" in answer.content
    watch.ingest(turn("5", project="b"))
    assert (watch.status()["turns"], set(watch.problems())) == (3, {"refused_requests", "refused_items"})
    watch.now += 8 * DAY
    watch.post("turns", turn("6", project="c"))


def test_environments_past_the_limit_are_counted_together(open_watch):
    watch = open_watch(ingest={"max_environments": 2})
    watch.ingest([turn(name, environment=name) for name in "abcd"])
    assert sorted(found["environment"] for found in watch.items("turns")) == ["a", "b", "other", "other"]
    assert watch.problems()["too_many_environments"]["count"] == 2


def test_a_store_that_is_past_the_limits_goes_on_as_it_was(open_watch):
    places = [{"project": project, "environment": environment} for project in "ab" for environment in "xy"]
    before = open_watch()
    before.ingest([turn(f"old{n}", **place) for n, place in enumerate(places)])
    with before.monitor.store.write() as db:
        db.execute(active_projects.delete())  # As the first release left it.
    watch = open_watch(ingest={"max_projects": 1, "max_environments": 1})
    watch.ingest([turn(f"new{n}", **place) for n, place in enumerate(places)])
    assert ({found["environment"] for found in watch.items("turns")}, watch.status()["turns"]) == ({"x", "y"}, 8)
