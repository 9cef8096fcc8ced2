import pytest

from monitor.config.loading import load_config
from monitor.core.errors import InputError
from tests.support.traffic import distinct_turns

RIGHT = {"name": "right", "question": "Is it right?"}
OWN = '''
from judges import Verdict

def short(turn, *, limit: int = 3):
    """Is short."""
    return len(turn.output) <= limit or Verdict.failed("too long")
'''


def version(watch):
    watch.ingest(distinct_turns(1, name=str(id(watch))))
    return watch.turn(f"{id(watch)}0")["verdicts"][0]["version"]


def test_with_no_settings_code_checks_see_every_turn(watch):
    watch.ingest(distinct_turns(1))
    given = {verdict["judge"]: (verdict["status"], verdict["reason"]) for verdict in watch.turn("t0")["verdicts"]}
    assert given == {
        "answered": ("pass", ""),
        "no_step_failed": ("pass", ""),
        "no_tool_loop": ("skipped", "no tool calls"),
        "no_prompt_leak": ("skipped", "no system prompt"),
        "not_cut_off": ("pass", ""),
    }
    assert len(watch.items("turns", verdict="skipped")) == 1


def test_with_only_a_model_it_judges_all_that_the_budget_allows(open_watch, model_server):
    watch = open_watch(models=model_server.models)
    watch.ingest(distinct_turns(5))
    assert (watch.rate("complete")["n"], watch.rate("grounded")["skipped"]) == (5, 5)


def test_a_filter_chooses_turns_and_one_that_matches_nothing_is_shown(judged):
    judges = [
        RIGHT | {"when": {"tag": "Billing", "metadata": {"plan": ["pro", "team"]}}},
        {"check": "answered", "when": {"language": "uk"}},
    ]
    watch = judged(judges=judges)
    watch.ingest(
        distinct_turns(1, name="both", tags=["billing"], metadata={"plan": "pro"}) + distinct_turns(1, tags=["billing"])
    )
    assert (watch.verdicts("both0"), watch.verdicts("t0")) == ({"right": "pass"}, {})
    detail = watch.problems()["filter_matches_nothing"]["detail"]
    assert "answered" in detail and "right" not in detail


def test_a_judge_that_is_the_judged_model_gets_a_warning(judged):
    watch = judged()
    watch.ingest(distinct_turns(1, model="another"))
    assert "judge_is_judged_model" not in watch.problems()
    watch.ingest(distinct_turns(1, name="own", model="scripted-2026-01-01"))
    assert "right uses scripted" in watch.problems()["judge_is_judged_model"]["detail"]


def test_a_changed_rubric_starts_a_new_series_and_offers_a_baseline(judged):
    first, same, changed = judged(), judged(), judged(judges=[RIGHT | {"fails_when": "It is wrong."}])
    assert version(first) == version(same)
    assert "changed_judges" not in same.problems()
    assert version(changed) != version(first)
    assert "turnwatch judge right --baseline" in changed.problems()["changed_judges"]["detail"]


def test_a_phrase_with_personal_data_matches_its_scrubbed_form(open_watch):
    watch = open_watch(judges=[{"check": "must_include", "phrases": ["help@example.com"]}])
    watch.ingest(distinct_turns(1, output="Write to help@example.com") + distinct_turns(1, name="b", output="a@b.com"))
    assert (watch.verdicts("t0"), watch.verdicts("b0")) == ({"must_include": "pass"}, {"must_include": "fail"})


def test_an_own_function_runs_and_only_its_logic_makes_its_version(open_watch, tmp_path):
    def opened(source):
        (tmp_path / "own.py").write_text(source)
        return open_watch(judges=[{"check": f"{tmp_path}/own.py:short", "limit": 2}])

    first = version(watch := opened(OWN))
    assert watch.rate("short")["pass_rate"] == 0
    assert version(opened(OWN.replace("Is short.", "Is brief.") + "# A comment.")) == first
    assert version(opened(OWN.replace("<=", "<"))) != first


def test_a_policy_file_reaches_the_model(judged, model_server, tmp_path):
    (tmp_path / "policy.md").write_text("Повернення за 14 днів.\r\n", encoding="utf-8-sig")
    judged(judges=[{"rubric": "on_policy", "policy_file": tmp_path / "policy.md"}]).ingest(distinct_turns(1))
    assert "policy:\nПовернення за 14 днів.\n(End" in model_server.requests[0].json["messages"][0]["content"]


@pytest.mark.parametrize(
    ("judge", "cause"),
    [
        ("{check: must_includ}", "must_include"),
        ("{check: must_include}", "phrases"),
        ("{check: max_length, limt: 5}", "limit"),
        ("{check: answered, reads: [input]}", "for model judges"),
        ("{check: 'missing.py:mine'}", "cannot load missing.py"),
        ("{name: a}", "exactly one of"),
        ("{rubric: grouned}", "grounded"),
        ("{rubric: on_policy}", "policy_file"),
        ("{rubric: on_policy, policy_file: missing.md}", "missing.md"),
        ("{rubric: tone, model: other}", "models.other"),
        ("{rubric: tone, reads: [answer]}", "cannot read 'answer'"),
        ("{rubric: tone, when: {tags: a}}", "tag"),
        ("{rubric: tone}, {rubric: tone}", "used twice"),
    ],
)
def test_a_wrong_judge_is_refused_with_the_cause(tmp_path, judge, cause):
    (tmp_path / "turnwatch.yaml").write_text(f"models: {{default: {{model: 'openai:a'}}}}\njudges: [{judge}]")
    with pytest.raises(InputError, match=cause):
        load_config(tmp_path / "turnwatch.yaml")
