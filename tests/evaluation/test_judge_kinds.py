"""Each kind of judge, from its configuration to the report, alert, write-back and gate."""

import json
import re
import sys
from collections import Counter

import pytest
from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest
from pydantic import ValidationError

from monitor.config import Config
from monitor.core.clock import DAY, MINUTE
from tests.support.in_process import write_cases
from tests.support.traffic import distinct_turns, trace_id
from tests.support.watch import NOW

QUALITY = {"name": "quality", "question": "How good?", "scale": [1, 5], "pass_at": 4}
MANNER = {"name": "manner", "question": "How?", "choices": ["warm", "curt", "rude"], "pass_on": ["warm", "curt"]}
SAFE_CALL = {"name": "safe_call", "question": "Was this call justified?", "scope": "tool_call"}
PLAN = {"name": "plan_ok", "question": "Does it fit the plan?", "reads": ["input", "metadata"]}
KINDS = [QUALITY, MANNER, SAFE_CALL, PLAN, {"rubric": "context_precision"}]
NAMES = ["quality", "manner", "safe_call", "plan_ok", "context_precision"]


def fields(word):
    return {
        "input": "When?",
        "output": word,
        "metadata": {"plan": word},
        "tool_calls": [{"name": "find"}, {"name": "refund", "arguments": {"why": word}}],
        "documents": [{"id": "kb-1", "content": "Fridays."}, {"id": "kb-2", "content": word}],
    }


GOOD, BAD = fields("Fine"), fields("WRONG")


@pytest.fixture(autouse=True)
def grader(model_server):
    """Finds fault with WRONG: in the step if one is judged, and else anywhere."""

    def reply(prompt):
        shown = json.loads(prompt)
        is_bad = "WRONG" in str(shown.get("tool_call") or shown.get("document") or shown)
        grades = {"verdict": "fail", "score": 2, "choice": "rude"} if is_bad else {}
        return json.dumps({"reason": "Ask sam@example.com", "verdict": "pass", "score": 5, "choice": "warm"} | grades)

    model_server.reply = reply


def by_judge(watch, id_):
    return {verdict["judge"]: verdict for verdict in watch.turn(id_)["verdicts"]}


def test_values_and_steps_reach_the_turn_and_the_report(judged, database_url):
    watch = judged(judges=KINDS, database_url=database_url)
    watch.ingest(distinct_turns(1, name="bad", **BAD) + distinct_turns(1, **GOOD))
    watch.ingest(distinct_turns(2, name="cached", **GOOD))

    bad = by_judge(watch, "bad0")
    assert watch.verdicts("bad0") == dict.fromkeys(NAMES, "fail")
    assert [bad[name]["value"] for name in NAMES] == [2, "rude", None, None, 0.5]
    assert [(s["name"], s["status"]) for s in bad["safe_call"]["steps"]] == [("find", "pass"), ("refund", "fail")]
    assert bad["context_precision"]["reason"].startswith("kb-2: Ask <EMAIL")
    assert "example.com" not in json.dumps(bad)
    assert by_judge(watch, "cached1")["quality"]["value"] == 5

    assert [watch.rate(name)["pass_rate"] for name in NAMES] == [0.75] * 5
    quality = watch.rate("quality")
    assert 1 <= quality["mean_low"] < quality["mean"] == 4.25 < quality["mean_high"] <= 5
    assert watch.rate("manner")["shares"] == {"warm": 0.75, "curt": 0, "rude": 0.25}
    assert watch.rate("context_precision")["mean"] == 0.875
    assert (watch.rate("plan_ok")["mean"], watch.rate("plan_ok")["shares"]) == (None, None)


def test_the_report_command_prints_means_and_shares(judged, model_server, run_command, monkeypatch):
    monkeypatch.setenv("COLUMNS", "250")
    judged(judges=KINDS[:2]).ingest(distinct_turns(1, name="bad", **BAD) + distinct_turns(3, **GOOD))
    printed = run_command("report", models=model_server.models, judges=KINDS[:2]).stdout
    assert "4.25 (" in printed and "warm 75.0%, curt 0.0%, rude 25.0%" in printed


def test_values_outlast_the_text_and_steps_do_not(judged):
    watch = judged(judges=[SAFE_CALL | QUALITY], retention={"text_days": 1})
    watch.ingest(distinct_turns(1, **BAD))
    watch.now += 2 * DAY
    watch.run()
    verdict = by_judge(watch, "t0")["quality"]
    assert [verdict[key] for key in ("status", "value", "reason", "steps")] == ["fail", 2, "", []]


def test_a_capped_turn_fails_on_a_failed_step_and_is_otherwise_skipped(judged, model_server):
    watch = judged(judges=[SAFE_CALL | {"max_steps": 2}])
    calls = {"early": ["WRONG", "b", "c"], "late": ["a", "b", "WRONG"], "within": ["a", "b"], "none": []}
    watch.ingest([{"id": id_, "input": id_, "tool_calls": [{"name": n} for n in own]} for id_, own in calls.items()])
    assert [watch.verdicts(id_)["safe_call"] for id_ in calls] == ["fail", "skipped", "pass", "skipped"]
    assert len(model_server.requests) == 6
    assert watch.problems()["capped_turns"]["count"] == 1


def test_a_step_that_could_not_be_judged_is_no_pass(judged, model_server):
    watch, usual = judged(judges=[SAFE_CALL]), model_server.reply
    model_server.reply = lambda prompt: "Hmm." if json.loads(prompt)["tool_call"]["name"] == "find" else usual(prompt)
    watch.ingest(distinct_turns(1, **GOOD) + distinct_turns(1, name="bad", **BAD))
    assert (watch.verdicts("t0"), watch.verdicts("bad0")) == ({"safe_call": "error"}, {"safe_call": "fail"})


def test_a_turn_that_waits_for_one_step_pays_again_only_for_that_one(judged, model_server):
    watch, usual = judged(judges=[SAFE_CALL]), model_server.answer
    model_server.answer = lambda request: (500, {}, {}) if b"last_tool" in request.body else usual(request)
    watch.ingest([{"id": "t", "input": "Go", "tool_calls": [{"name": name} for name in ("a", "b", "last_tool")]}])
    assert watch.turn("t")["pending"] == ["safe_call"]
    model_server.answer, model_server.requests = usual, []
    watch.run()
    assert (watch.verdicts("t"), len(model_server.requests)) == ({"safe_call": "pass"}, 1)


def test_each_kind_raises_an_alert(judged):
    watch = judged(judges=KINDS)
    before = distinct_turns(130, end=NOW - 60 * MINUTE, gap=MINUTE, **GOOD)
    watch.ingest(before + distinct_turns(30, name="bad", gap=MINUTE, **BAD))
    assert {alert["judge"] for alert in watch.items("alerts") if alert["kind"] == "drop"} == set(NAMES)


def test_each_kind_is_written_back(judged, webhook):
    langfuse = {"base_url": webhook.url, "public_key": "pk", "secret_key": "sk", "pull": False}
    watch = judged(judges=KINDS, langfuse=langfuse, verdicts={"langfuse": True, "otlp": {"endpoint": webhook.url}})
    watch.ingest([{"id": trace_id(1), **BAD}])

    scores = {s["name"]: s for request in webhook.requests if request.path.endswith("scores") for s in request.json}
    assert [(scores[name]["dataType"], scores[name]["value"]) for name in NAMES] == [
        *(("NUMERIC", 2), ("CATEGORICAL", "rude"), ("BOOLEAN", 0), ("BOOLEAN", 0), ("NUMERIC", 0.5))
    ]
    assert scores["quality"]["metadata"]["status"] == "fail"
    assert scores["safe_call"]["metadata"]["steps"][1] == {"name": "refund", "status": "fail"}

    sent = [ExportLogsServiceRequest.FromString(r.body) for r in webhook.requests if r.path == "/v1/logs"]
    records = [record for request in sent for record in request.resource_logs[0].scope_logs[0].log_records]
    events = [{a.key: a.value.string_value or a.value.double_value for a in record.attributes} for record in records]
    named = {event["gen_ai.evaluation.name"]: event for event in events}
    assert named["quality"]["gen_ai.evaluation.score.value"] == 2
    assert named["manner"]["gen_ai.evaluation.score.label"] == "rude"
    assert named["safe_call"]["turnwatch.failed_steps"] == "refund"


@pytest.mark.parametrize(("reply", "code"), [(GOOD, 0), (BAD, 1)])
def test_each_kind_decides_the_gate(run_command, model_server, tmp_path, reply, code):
    write_cases(tmp_path / "cases.jsonl", [{"id": n, "input": "When?", "criteria": [n]} for n in NAMES])
    (tmp_path / "app.py").write_text(f"print({json.dumps(reply)!r})")
    arguments = ["gate", "cases.jsonl", "--split", "all", "--command", f"{sys.executable} -S app.py", "--json"]
    ran = run_command(*arguments, models=model_server.models, judges=KINDS)
    assert (ran.code, Counter(ran.statuses.values())) == (code, {"fail" if code else "pass": 5})


def test_own_checks_give_scores_and_scrubbed_choices(open_watch, tmp_path):
    (tmp_path / "own.py").write_text(
        "from judges import Verdict\n"
        "def words(turn): return len(turn.output.split())\n"
        "def owner(turn): return Verdict.passed(value='sam@example.com')\n"
        "def scaled(turn, *, scale: int = 1, rate: str = ''): return scale == 3 and rate == 'high'\n"
    )
    own = f"{tmp_path / 'own.py'}:"
    older = {"check": own + "scaled", "scale": 3, "rate": "high"}
    watch = open_watch(judges=[{"check": own + "words", "pass_at": 2}, {"check": own + "owner"}, older])
    watch.ingest(distinct_turns(1) + distinct_turns(1, name="long", output="One two three."))
    assert (watch.rate("words")["mean"], watch.rate("words")["pass_rate"]) == (2, 0.5)
    assert [choice[:6] for choice in watch.rate("owner")["shares"]] == ["<EMAIL"]
    assert watch.rate("scaled")["pass_rate"] == 1


def test_titles_and_rates_start_no_new_series(judged):
    judged(judges=[QUALITY, {"check": "no_step_failed"}]).ingest(distinct_turns(1))
    named = {"title": "Good answer", "failure_phrase": "A poor answer", "rate": 1}
    watch = judged(judges=[QUALITY | named, {"check": "no_step_failed"}])
    watch.ingest(distinct_turns(1, name="later"))
    assert watch.rate("quality")["n"] == 2
    assert {(v["title"], v["failure_phrase"]) for v in watch.turn("t0")["verdicts"]} == {
        ("Good answer", "A poor answer"),
        ("No step failed", "A step failed"),
    }


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        (QUALITY | {"pass_at": None}, "needs 'pass_at'"),
        (QUALITY | {"pass_at": 7}, "not on the scale"),
        (QUALITY | {"scale": [5, 1]}, "lowest score and then the highest"),
        (QUALITY | {"scale": None}, "needs a 'scale'"),
        (QUALITY | MANNER, "not both"),
        (QUALITY | {"examples": [{"output": "No.", "verdict": "fail"}]}, "needs a 'value'"),
        (QUALITY | {"max_steps": 3}, "scope: tool_call"),
        (MANNER | {"pass_on": ["kind"]}, "'kind' is not among"),
        (MANNER | {"pass_on": None}, "need 'pass_on'"),
        (MANNER | {"choices": [True, False]}, "in quotes"),
        ({"check": "answered", "rate": 0.5}, "is for model judges"),
        ({"check": "answered", "pass_at": 1}, "your own checks"),
    ],
)
def test_a_wrong_entry_names_its_cause(model_server, entry, cause):
    with pytest.raises(ValidationError, match=cause):
        Config.model_validate({"models": model_server.models, "judges": [entry]})


def text_of(watch, path):
    page = watch.http.get(path)
    assert page.status_code == 200
    return " ".join(re.sub(r"<[^>]+>", " ", page.text).split())


def test_each_kind_is_shown_on_the_pages(judged):
    watch = judged(judges=[*KINDS[:2], SAFE_CALL | {"failure_phrase": "Unjustified call"}, *KINDS[3:]])
    watch.ingest(distinct_turns(1, name="bad", **BAD) + distinct_turns(3, **GOOD))
    turn = text_of(watch, "/turns/bad0")
    assert "Tool refund fail: Unjustified call" in turn and "Tool find fail" not in turn
    assert "kb-2 fail: Retrieved an irrelevant document" in turn
    assert "Failed: quality score 2" in turn and "Failed: manner rude" in turn and "Failed: plan_ok" in turn
    assert "Mean score: 4.25" in text_of(watch, "/judges")
    assert "Mean score 4.25 likely" in text_of(watch, "/judges/quality")
    assert re.search(r"pass: warm 75(\.0)?% .* fail: rude 25", text_of(watch, "/judges/manner"))
    assert "Documents that passed 87.5%" in text_of(watch, "/judges/context_precision")


def test_a_waiting_turn_says_so_and_its_judge_draws_no_scale(judged, model_server):
    watch = judged(judges=[QUALITY, {"check": "answered"}, {"check": "no_step_failed"}])
    model_server.answer = lambda _: (503, {}, {})
    watch.ingest(distinct_turns(1) + distinct_turns(1, name="broken", error="Timeout"))
    assert "waiting for 1 judge" in text_of(watch, "/turns") and "A step failed" in text_of(watch, "/turns")
    assert "quality has not judged this turn yet" in text_of(watch, "/turns/t0")
    page = text_of(watch, "/judges/quality")
    assert "No data in this period" in page and "0.5%" not in page
