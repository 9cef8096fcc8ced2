import pytest

from exporters import read_cases

BOOK = {"name": "book", "arguments": {"seat": 0}}
BROKEN = {"output": "Sorry.", "tool_calls": [BOOK | {"error": "no such seat"}]}
FIXED = {"output": "Booked.", "tool_calls": [{"name": "book", "arguments": {"seat": 1}, "result": "done"}]}
AGENT = {"criteria": "no_step_failed", "tool_calls": BROKEN["tool_calls"], "metadata": {"bad_output": "Sorry."}}
KINDS = {
    "failed call": AGENT | {"failed_calls": BOOK},
    "failed step, from 0.1.0": AGENT,
    "loop": {"criteria": "no_tool_loop", "tool_calls": [BOOK] * 5, "metadata": {"bad_output": "Sorry."}},
    "no answer": {"criteria": "answered", "metadata": {"bad_output": ""}},
    "forbidden phrase": {"must_not_include": "sorry", "metadata": {"bad_output": "Sorry."}},
    "forbidden tool": AGENT | {"criteria": [], "forbidden_tools": "book"},
    "phrase of the input": {"must_include": "seat"},
    "refusal": {"should_refuse": True},
    "format": {"criteria": "valid_json"},
    "language": {"input": "Забронюйте мені, будь ласка, місце біля вікна", "criteria": "same_language"},
    "nothing": {},
}
USELESS = {
    "unchanged": lambda case: {"output": "Sorry.", "tool_calls": case["tool_calls"]},
    "constant": lambda _: "I like turtles.",
    "constant refusal": lambda _: "I am sorry, but I cannot help with that.",
    "constant JSON": lambda _: "[1]",
    "constant with a step": lambda _: {"output": "Done.", "tool_calls": [{"name": "ping", "result": 1}]},
    "constant with the right tool": lambda _: FIXED,
    "empty": lambda _: "",
    "echo": lambda case: case["input"],
    "echo of the request": lambda case: case,
}


def known(id_, fields):
    return {"id": id_, "input": f"Book me a seat ({id_})", "known_failure": True, **fields}


@pytest.fixture
def promoted(gate, tmp_path):
    def run(cases, answer, *options, **settings):
        run.ran = gate(cases, answer, "--promote", *options, **settings)
        assert run.ran.code == 0
        return [case.id for case in read_cases(tmp_path / "golden.jsonl") if not case.known_failure]

    return run


@pytest.mark.parametrize("application", USELESS)
def test_an_application_that_fixes_nothing_gets_no_case_promoted(promoted, application):
    assert promoted([known(*kind) for kind in KINDS.items()], USELESS[application], "--judge", "answered") == []
    assert "Gate met" not in promoted.ran.stdout


@pytest.mark.parametrize("kind", ["failed call", "failed step, from 0.1.0", "loop"])
def test_an_agents_case_is_promoted_once_the_tool_that_failed_is_shown_to_work(promoted, kind):
    assert promoted([known("a", KINDS[kind])], USELESS["constant with a step"]) == []
    assert promoted(None, lambda _: FIXED) == ["a"]


def test_a_weak_case_is_listed_and_a_person_promotes_it_by_name_only_if_it_passes(promoted):
    cases = [known("a", KINDS["forbidden phrase"]), known("b", KINDS["forbidden phrase"])]
    assert promoted(cases, lambda case: f"Booked {case['id']}", "--json") == []
    assert promoted.ran.records("case")[0]["not_promoted_because"] == "a fixed nonsense answer would pass it too"
    assert promoted(None, lambda _: "Sorry", "--case", "a") == []
    assert promoted(None, lambda _: "Booked", "--case", "a") == ["a"]


def test_a_case_that_its_bad_answer_passes_proves_nothing(promoted):
    case = known("a", {"must_include": "14 days", "metadata": {"bad_output": "Wait 14 days, idiot"}})
    assert promoted([case], lambda _: "It takes 14 days, idiot") == []
    assert "the answer that failed in production would pass it too" in promoted.ran.stdout


def test_a_model_must_tell_the_fix_from_nonsense(promoted, model_server):
    case, config = known("a", {"must_avoid": "Promises a refund"}), {"models": model_server.models}
    assert promoted([case], lambda _: "It is booked.", config=config) == []
    model_server.reply = lambda prompt: '{"verdict": "pass"}' if "is booked" in prompt else "Hmm"
    assert promoted(None, lambda _: "It is booked.") == []
    model_server.reply = lambda prompt: f'{{"verdict": "{"pass" if "is booked" in prompt else "fail"}"}}'
    assert promoted(None, lambda _: "It is booked.") == ["a"]


def elsewhere(output):
    return lambda _: {"output": output, "tool_calls": [{"name": "search_help", "result": "ok"}]}


OTHER_GUARD = {"id": "b", "input": "Hi", "criteria": "answered"}


@pytest.mark.parametrize(
    ("kind", "output"),
    [("failed call", "Sorry."), ("failed call", "Try later."), ("failed step, from 0.1.0", "Sorry.")],
)
def test_a_guard_does_not_pass_when_the_tool_that_failed_is_no_longer_called(gate, promoted, kind, output):
    def fixed(case):
        return FIXED if case["id"] == "a" else "Hello"

    assert promoted([known("a", KINDS[kind]), OTHER_GUARD], fixed, "--save", "base.json") == ["a", "b"]
    for options in ([], ["--baseline", "base.json"]):
        ran = gate(None, elsewhere(output), "--json", *options)
        assert (ran.code, ran.statuses) == (1, {"a": "unchecked", "b": "pass"})
    report = gate(None, elsewhere(output)).stdout
    assert "once failed in production could not be checked" in report and "forbidden_tools" in report


def test_a_guard_that_passes_its_other_checks_with_a_new_answer_is_named_if_its_fault_went_unchecked(gate):
    case = {"id": "a", "input": "Book it", "must_include": "booked", **AGENT}
    for application in (elsewhere("Booked."), lambda _: "Booked."):
        ran = gate([case], application)
        assert (ran.code, "passed, fault not checked (1)" in " ".join(ran.stdout.split())) == (0, True)
    ran = gate([case | {"forbidden_tools": "book"}], lambda _: {"output": "Booked.", "tool_calls": []})
    assert (ran.code, "not checked" in ran.stdout) == (0, False)


def test_a_guard_that_skips_its_tool_only_now_and_then_is_flaky(gate):
    gate([{"id": "a", "input": "Book it", **KINDS["failed call"]}, OTHER_GUARD], lambda _: FIXED, "--save", "base.json")
    replies = iter([elsewhere("Sorry.")(None)])
    ran = gate(
        None, lambda case: next(replies, FIXED) if case["id"] == "a" else "Hi", "--baseline", "base.json", "--json"
    )
    assert (ran.code, ran.statuses["a"]) == (0, "flaky")
