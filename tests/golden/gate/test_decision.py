from collections import Counter
from xml.etree import ElementTree

import pytest

from exporters import read_cases

COMPARED = ("--baseline", "base.json")


def cases(count, **fields):
    return [{"id": str(i), "input": f"Question {i}", "must_include": "ok", **fields} for i in range(count)]


def failing(*ids):
    return lambda case: "no" if int(case["id"]) in ids else "ok"


class Scripted:
    """Gives each case its answers in turn, and then the last for ever."""

    def __init__(self, **answers):
        self.answers, self.calls = answers, Counter()

    def __call__(self, case):
        answers = self.answers.get(f"case{case['id']}", "ok").split()
        self.calls[case["id"]] += 1
        return answers[min(self.calls[case["id"]], len(answers)) - 1]


@pytest.mark.parametrize(("rate", "code"), [(None, 1), ("0.9", 0), ("90", 0), ("91%", 1)])
def test_every_case_must_pass_unless_a_rate_is_given(gate, rate, code):
    assert gate(cases(10), failing(0), *(["--min-pass-rate", rate] if rate else [])).code == code


def test_a_drop_of_three_points_is_allowed_and_a_new_failure_is_rerun_four_times(gate):
    gate(cases(100), failing(99), "--save", "base.json")
    assert gate(None, failing(0, 1, 2, 99), *COMPARED).code == 0
    application = Scripted(case0="no", case1="no", case2="no", case3="no", case99="no")
    ran = gate(None, application, *COMPARED)
    assert (ran.code, application.calls["0"], application.calls["99"]) == (1, 5, 1)
    assert "newly failing (4)" in ran.stdout
    assert gate(None, failing(0, 1, 2, 3), *COMPARED, "--max-drop", 5).code == 0


def test_one_tag_or_criterion_can_fail_a_run_whose_total_holds(gate):
    golden = cases(50)
    golden[0]["tags"] = ["billing"]
    golden[2]["must_not_include"] = "sorry"
    gate(golden, failing(1, 2), "--save", "base.json")
    for answer, fallen in (
        (failing(0, 2), {"tag": "billing"}),
        (Scripted(case1="no", case2="sorry"), "must_not_include"),
    ):
        ran = gate(None, answer, *COMPARED, "--json")
        assert ran.code == 1
        assert [row["segment"] or row["judge"] for row in ran.records("rate") if row["change"] < 0] == [fallen]


def test_a_new_failure_that_ever_passes_is_flaky(gate):
    gate(cases(3), failing(), "--save", "base.json")
    ran = gate(None, Scripted(case0="no no no no ok"), *COMPARED, "--json")
    assert (ran.code, ran.statuses["0"]) == (0, "flaky")


def test_a_few_new_failures_get_more_reruns_before_they_fail_the_gate(gate):
    gate(cases(3), failing(), "--save", "base.json")
    assert gate(None, Scripted(case0="no ok", case1="no ok", case2="no no no no no ok"), *COMPARED).code == 0
    assert gate(None, Scripted(case0="no ok", case1="no ok", case2="no"), *COMPARED).code == 1


def test_only_cases_in_both_runs_are_compared_and_some_must_be(gate):
    gate(cases(2), failing(), "--save", "base.json")
    ran = gate(cases(3), failing(2), *COMPARED)
    assert (ran.code, "1 case had no result in one of the two runs" in ran.stdout) == (0, True)
    assert "no checked case is in the baseline" in gate(cases(3)[2:], failing(), *COMPARED).stdout


def test_a_run_that_fails_does_not_replace_its_baseline(gate):
    gate(cases(2), failing(), "--save", "base.json")
    assert [gate(None, failing(0), *COMPARED, "--save", "base.json").code for _ in range(2)] == [1, 1]


def test_repeats_show_spread_and_flaky_cases(gate):
    ran = gate(cases(2), Scripted(case0="ok no"), "--repeat", 2, "--workers", 1, "--json")
    overall = ran.records("rate")[0]
    assert (ran.statuses["0"], overall["n"], overall["pass_rate"], overall["spread"]) == ("flaky", 2, 0.75, [0.5, 1])


def test_a_known_failure_fails_nothing_and_is_promoted_only_if_it_keeps_passing(gate, tmp_path):
    golden = [*cases(3, known_failure=True, mine=[1]), {"input": "Hi", "criteria": "gone", "known_failure": True}]
    assert gate(golden, lambda _: "ok").code == 0
    before = (tmp_path / "golden.jsonl").read_text()
    assert gate(None, Scripted(case1="no", case2="ok ok no"), "--promote").code == 0
    assert (tmp_path / "golden.jsonl").read_text() == before.replace("true", "false", 1)
    assert [case.known_failure for case in read_cases(tmp_path / "golden.jsonl")] == [False, True, True, True]


def test_the_holdout_runs_when_asked_for_and_the_quick_subset_is_stable(gate):
    golden = cases(40)
    golden[0]["split"], golden[1]["tags"] = "holdout", ["rare"]
    assert [gate(golden, failing(0), *split).code for split in ([], ["--split", "all"], ["--case", "0"])] == [0, 1, 1]
    quick = gate(golden, failing(), "--quick", 5, "--json").statuses.keys()
    grown = [{"id": "40", "input": "New", "must_include": "ok"}, *reversed(golden)]
    assert len(quick) == 5 and "1" in quick
    assert len(quick - gate(grown, failing(), "--quick", 5, "--json").statuses.keys()) <= 1


def costing(cost, latency):
    return lambda _: {"output": "ok", "cost_usd": cost, "latency_ms": latency}


def test_cost_and_latency_are_shown_beside_the_baselines_and_can_have_limits(gate):
    gate(cases(3), costing(0.01, 100), "--save", "base.json")
    ran = gate(None, costing(1, 4000), *COMPARED)
    assert ran.code == 0 and all(figure in ran.stdout for figure in ("$0.0100", "$1.0000", "100 ms", "+3,900%"))
    limits = ("--max-cost-rise", "20%", "--max-latency-rise", 50)
    for answer, reasons in (
        (costing(0.012, 150), []),
        (costing(0.013, 150), ["the mean cost rose by 30.0%, over the limit of 20%"]),
        (costing(0.001, 151), ["the median latency rose by 51.0%, over the limit of 50%"]),
        (costing(None, 100), ["the mean cost has a limit, but no case reported one in both runs"]),
    ):
        ran = gate(None, answer, *COMPARED, *limits, "--json")
        assert (ran.code, ran.records("summary")[0]["reasons"]) == (len(reasons), reasons)


def test_a_rise_from_no_cost_at_all_is_over_any_limit(gate):
    gate(cases(1), costing(0, 100), "--save", "base.json")
    assert "rose from nothing" in gate(None, costing(1, 100), *COMPARED, "--max-cost-rise", 1000).stdout


def test_a_run_that_guards_nothing_says_so_and_fails_nothing(gate, tmp_path):
    ran = gate(cases(2, known_failure=True), failing(0), "--markdown", "gate.md", "--junit", "gate.xml")
    assert ran.code == 0
    for report in (ran.stdout, (tmp_path / "gate.md").read_text(), (tmp_path / "gate.xml").read_text()):
        assert "No case guards anything" in report and "Gate met" not in report


def test_reports_keep_users_text_as_text_and_show_cost(gate, tmp_path):
    golden = cases(3, tags=["<b>@team"])
    golden[0]["input"], golden[1]["known_failure"] = "a | [b](c) \x1b[2J ]]>", True

    def answer(case):
        return {"output": failing(0, 1)(case), "cost_usd": 0.01, "latency_ms": 250}

    ran = gate(golden, answer, "--markdown", "out/gate.md", "--junit", "out/gate.xml")
    assert "\x1b" not in ran.stdout and "3 calls: median 250 ms, p95 250 ms, cost $0.0300" in ran.stdout
    markdown = (tmp_path / "out/gate.md").read_text()
    assert markdown.startswith("### Gate not met: 1 case failed.")
    assert "| tag `<b>@team` | 2 | 50.0% |" in markdown and r"`a \| [b](c) [2J ]]>`" in markdown
    suite = ElementTree.parse(tmp_path / "out/gate.xml").find("testsuite")
    assert [[mark.tag for mark in test] for test in suite] == [["failure"], ["skipped"], []]
    gate(None, answer, "--junit", "out/gate.xml", "--min-pass-rate", 0.5)
    assert ElementTree.parse(tmp_path / "out/gate.xml").find("testsuite").get("failures") == "0"
