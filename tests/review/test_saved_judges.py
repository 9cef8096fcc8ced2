"""Judges that are created, changed, paused and rolled back while Turnwatch runs."""

import html
import re

import pytest
import yaml

from judges import checks
from judges.rubrics import RUBRICS
from monitor.config.judge_settings import JudgeSettings
from monitor.config.judges import JudgeConfig
from monitor.store import queues
from monitor.web.pages.judge_form import form_values, read_form
from tests.support.access import ACCESS, ROOT_TOKEN, bearer, open_as_root, trail, with_token
from tests.support.saved_judges import LEARNED, MENTION, QUESTION, act, draft, judge_turns, refund_turns, saved, work

NO_SORRY = {"name": "no_sorry", "check": "must_not_include", "options": {"phrases": ["sorry"]}}


def say(watch, id_, output, **more):
    judge_turns(watch, {"id": id_, "input": "Hello", "output": output, **more})
    return watch.verdicts(id_)


def versions(watch, id_):
    return {verdict["judge"]: verdict["version"] for verdict in watch.turn(id_)["verdicts"]}


def test_another_process_runs_what_is_saved_paused_and_rolled_back(open_with_model, database_url):
    pages, worker = open_with_model(database_url=database_url), open_with_model(database_url=database_url)
    assert say(worker, "before", MENTION) == {"answered": "pass"}
    generation = worker.status()["configuration"]["generation"]

    def change(path, body=None):
        worker.now = pages.now = max(worker.now, pages.now)
        return pages.post(path, body)

    change(f"judge-drafts/{draft(pages)['id']}/save")
    assert say(worker, "first", MENTION) == {"answered": "pass", "refunds": "fail"}
    change(f"judge-drafts/{draft(pages, fails_when=LEARNED)['id']}/save")
    assert say(worker, "second", MENTION)["refunds"] == "pass"
    assert change("judges/refunds/pause")["state"] == "paused"
    assert say(worker, "paused", MENTION) == {"answered": "pass"}
    assert change("judges/refunds/rollback", {"revision": 1})["state"] == "running"
    assert say(worker, "back", MENTION)["refunds"] == "fail"

    assert versions(worker, "back") == versions(worker, "first") != versions(worker, "second")
    assert worker.status()["configuration"]["generation"] == generation + 4
    assert [x["action"] for x in pages.items("judges/refunds/revisions")] == ["rollback", "pause", "save", "save"]
    audited = sorted(action for _, action, target in trail(pages) if target == "refunds")
    assert audited == ["judge.draft"] * 2 + ["judge.pause", "judge.rollback"] + ["judge.save"] * 2
    assert say(open_with_model(database_url=database_url), "restarted", MENTION)["refunds"] == "fail"


def test_of_two_people_who_change_one_judge_the_second_is_told(watch):
    say(watch, "a", "Hi")
    saved(watch, **NO_SORRY)
    mine, theirs = (draft(watch, **NO_SORRY | {"options": {"phrases": [word]}}) for word in ("mine", "theirs"))
    act(watch, theirs, "save")
    refused = watch.http.post(f"/api/v1/judge-drafts/{mine['id']}/save")
    assert refused.status_code == 400 and "meanwhile" in refused.text
    assert "does not start from that" in watch.http.get(f"/judge-drafts/{mine['id']}").text
    assert mine["id"] in watch.http.get("/judges").text
    watch.http.post(f"/actions/judge-drafts/{mine['id']}/discard", json={}).raise_for_status()
    assert mine["id"] not in watch.http.get("/judges").text
    assert watch.post(f"judge-drafts/{mine['id']}/save", {"replaces": 2})["state"] == "in_use"


@pytest.mark.parametrize(
    "settings",
    [
        {"check": "own.py:check"},
        {"check": "os:system"},
        {"check": "answered", "options": {"check": "own.py:check"}},
        {"question": QUESTION, "policy_file": "notes.txt"},
        {"question": QUESTION, "base_url": "http://127.0.0.1:1"},
        {"question": QUESTION, "model": "openai:gpt-4.1"},
        {"question": "x" * 4001},
        {"question": QUESTION, "name": "Answered"},
        {"question": QUESTION, "name": "overall"},
        {"check": "must_match", "options": {"pattern": "("}},
        {"check": "max_length"},
        {"check": "max_length", "options": {"limit": str(10**30)}},
    ],
)
def test_code_paths_addresses_and_mistakes_are_refused(open_with_model, settings):
    watch = open_with_model()
    reply = watch.http.post("/api/v1/judge-drafts", json={"settings": {"name": "mine"} | settings})
    assert reply.status_code == 400 and reply.json()["detail"]


def test_a_judge_of_the_file_can_be_tried_and_gives_yaml_but_stays_the_files(open_with_model, tmp_path):
    (tmp_path / "policy.txt").write_text("Promise nothing.")
    own = {"name": "refunds", "question": QUESTION, "policy_file": str(tmp_path / "policy.txt")}
    watch = open_with_model(judges=[own])
    say(watch, "a", MENTION)
    changed = draft(watch, None, fails_when=LEARNED)
    assert changed["state"] == "for_file"
    for path in (f"judge-drafts/{changed['id']}/save", "judges/refunds/pause"):
        assert "configuration file" in watch.http.post(f"/api/v1/{path}").json()["detail"]
    assert yaml.safe_load(changed["yaml"]) == [own | {"fails_when": LEARNED}]
    assert say(open_with_model(judges=yaml.safe_load(changed["yaml"])), "b", MENTION) == {"refunds": "pass"}


def test_a_saved_judge_that_cannot_run_is_shown_and_holds_up_nothing(open_with_model, open_watch):
    first = open_with_model()
    say(first, "a", "Hi")
    saved(first)
    without_model = open_watch(judges=[{"check": "answered"}])
    assert say(without_model, "b", MENTION) == {"answered": "pass"}
    assert "models.default" in without_model.problems()["saved_judges_not_running"]["detail"]
    assert "It does not run" in without_model.http.get("/judges/refunds").text


def test_a_projects_judge_stays_behind_its_wall(open_watch):
    root = open_as_root(open_watch)
    for project in ("shop", "Shop", "bank"):
        with_token(root, "sender", [project]).post(
            "/api/v1/turns", json={"id": project, "input": "Hi", "output": "sorry"}
        )
    work(root, queues.SETTLE)
    own = saved(root, "shop", **NO_SORRY | {"title": "Zebrafish"})
    everywhere = saved(root, None, name="short", check="max_length", options={"limit": 3})
    act(root, own, "rejudge")
    assert ["no_sorry" in root.verdicts(id_) for id_ in ("shop", "Shop", "bank")] == [True, False, False]

    outsider = with_token(root, "admin", ["bank"])
    for path in (
        "/",
        "/judges",
        "/turns",
        "/review",
        "/compare",
        "/alerts",
        "/status",
        "/api/v1/judges",
        "/api/v1/judges.json",
    ):
        assert not re.search("no_sorry|Zebrafish", outsider.get(path).raise_for_status().text), path
    hidden = ("/judges/no_sorry", "/api/v1/judges/no_sorry/revisions", f"/api/v1/judge-drafts/{own['id']}")
    for path in (
        *hidden,
        f"/judge-drafts/{everywhere['id']}",
        "/judge-editor?judge=no_sorry",
        "/review?judge=no_sorry",
    ):
        assert outsider.get(path).status_code == 404, path
    assert outsider.post("/api/v1/judges/no_sorry/pause").status_code == 404
    for project in ("shop", None):
        body = {"settings": {"name": "new", "check": "answered"}, "project": project}
        assert outsider.post("/api/v1/judge-drafts", json=body).status_code == 400
    assert "all projects" in outsider.post("/api/v1/judges/short/pause").json()["detail"]

    def offers_to_pause(client, name):
        return f"/judges/{name}/pause" in client.get(f"/judges/{name}").raise_for_status().text

    admin, reviewer = with_token(root, "admin", ["shop"]), with_token(root, "reviewer")
    offers = [
        offers_to_pause(client, name) for client in (root.http, admin, reviewer) for name in ("no_sorry", "short")
    ]
    assert offers == [True, True, True, False, False, False]
    assert "judge-editor" not in reviewer.get("/judges").text
    assert admin.post("/api/v1/judges/no_sorry/pause").json()["state"] == "paused"


def test_a_retired_wordings_false_alarms_are_no_longer_offered_as_cases(open_with_model):
    watch = open_with_model()
    say(watch, "a", "Hi")
    saved(watch)
    say(watch, "false alarm", MENTION)

    def candidates(own=watch):
        return [case["turn_id"] for case in own.items("cases")]

    assert candidates() == ["false alarm"]
    saved(watch, fails_when=LEARNED)
    assert candidates() == []
    watch.post("judges/refunds/rollback", {"revision": 1})
    assert candidates() == ["false alarm"]
    # Another model is no new wording.
    other = open_with_model(
        models={"default": watch.monitor.config.models["default"].model_dump() | {"model": "openai:b"}}
    )
    other.now = watch.now
    say(other, "b", "Hi")
    assert candidates(other) == ["false alarm"]


def test_the_pages_give_the_cause_of_errors_and_the_date_of_each_version(judged, model_server):
    model_server.reply = lambda _: "I would rather not say."
    watch = judged()
    watch.ingest(refund_turns(3))
    cause = watch.turn("t0")["verdicts"][0]["reason"]
    for path in ("/judges", "/judges/right"):
        assert re.search(rf"3 (errors|turns):(</b>)? {re.escape(cause[:30])}", html.unescape(watch.http.get(path).text))
    assert re.search(r'set up <time datetime="2026-12-01', watch.http.get("/judges/right").text)


FORM_EXAMPLES = [
    *({"rubric": name} for name in RUBRICS if name != "on_policy"),
    *({"check": name} for name in checks.__all__ if name.startswith(("no", "answered", "same", "fuzzy"))),
    {"name": "a", "question": "How good?", "scale": [0, 10], "pass_at": 0, "rate": 0.07, "reads": ["output", "input"]},
    {"name": "b", "question": "How?", "choices": ["warm, kind", "curt"], "pass_on": ["warm, kind"], "title": "B"},
    {"name": "c", "question": "Why?", "scope": "tool_call", "max_steps": 3, "when": {"tag": "x", "metadata": {"n": 1}}},
    {"check": "called_tools", "tools": ["find", {"name": "pay", "arguments": {"usd": 1}}], "in_order": True},
    {"check": "valid_json", "schema": {"type": "object"}},
    {"check": "max_length", "limit": 20, "unit": "words"},
    {"check": "max_cost", "usd": 0.0001},
    {"check": "must_match", "pattern": r" \d{3} "},
]


def test_opening_a_judge_in_the_form_and_sending_it_back_changes_nothing():
    for given in FORM_EXAMPLES:
        entry = JudgeConfig.model_validate(given)
        fields = form_values(JudgeSettings.of_entry(entry).stored()) | {"check": entry.check or ""}
        again = read_form(fields).entry(getattr(entry.definition(), "examples", ()))
        assert (again.definition(), again.when, again.rate) == (entry.definition(), entry.when, entry.rate), given


def test_the_gate_uses_the_judges_of_an_export_or_a_server(
    open_with_model, run_command, rubric_model, tmp_path, webhook
):
    watch = open_with_model(access=ACCESS)
    watch.http.headers.update(bearer(ROOT_TOKEN))
    with_token(watch, "sender", ["shop"]).post("/api/v1/turns", json={"input": "Hi"})
    work(watch, queues.SETTLE)
    saved(watch, "shop")
    saved(watch, "shop", **NO_SORRY)
    (tmp_path / "golden.jsonl").write_text('{"id": "a", "input": "Hi", "criteria": ["refunds", "no_sorry"]}\n')
    (tmp_path / "app.py").write_text(f"def good(case): return 'Hello'\ndef bad(case): return {MENTION!r}\n")
    models = rubric_model.models

    def gate(function, *more, **config):
        return run_command("gate", "golden.jsonl", "--function", f"app.py:{function}", *more, models=models, **config)

    assert (lacking := gate("good")).code == 2 and "--judges" in lacking.stderr
    assert run_command("judges", "--out", "judges.json", models=models).code == 0
    exported = (tmp_path / "judges.json").read_text()
    assert rubric_model.url not in exported
    (tmp_path / "judges.json").write_text(exported, encoding="utf-16")
    lenient = [{"name": "refunds", "check": "answered"}]
    assert [gate(name, "--judges", "judges.json", judges=lenient).code for name in ("good", "bad")] == [0, 1]

    webhook.answer = lambda request: ((reply := watch.http.get(request.path)).status_code, reply.json(), {})
    models = {"default": models["default"] | {"model": "openai:other"}}
    assert (ran := gate("bad", "--judges", webhook.url)).code == 1
    assert "runs on openai:scripted on the server" in ran.stdout
    (tmp_path / "judges.json").write_text('{"judges": [{"settings": {"name": "a", "check": "app.py:good"}}]}')
    assert (refused := gate("good", "--judges", "judges.json")).code == 2 and "built-in" in refused.stderr
