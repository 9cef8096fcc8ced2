import json
import random
from concurrent.futures import ThreadPoolExecutor

import pytest

from exporters import read_cases
from monitor.core.errors import InputError
from monitor.golden.harvest.summary import summary
from tests.support.variations import PROBLEMS, varied


def unanswered(question, **fields):
    return {"input": question, "output": "", **fields}


def tool_error(request, last, error, **fields):
    history = [{"role": "user", "content": request}, {"role": "assistant", "content": "Shall I go ahead?"}]
    calls = [{"name": "change", "arguments": {}, "error": error}]
    return {"input": last, "output": "Sorry.", "history": history, "tool_calls": calls, **fields}


def label(watch, turn_id, verdict, **fields):
    assert watch.post("labels", {"turn_id": turn_id, "label": verdict, **fields})["changed"]


def test_a_thousand_failures_give_their_twenty_problems_once(watch, harvest):
    pick = random.Random(1)
    problems = pick.choices(range(20), [1 / (rank + 3) for rank in range(20)], k=1000)
    watch.ingest([unanswered(varied(PROBLEMS[p], pick), id=f"{p}-{i}") for i, p in enumerate(problems)])
    first = harvest(watch, limit=20).cases
    covered = {case.metadata["turn_id"].partition("-")[0] for case in first}
    assert len(covered) == 20
    assert sum(case.metadata["count"] for case in first) > 950
    assert [case.input for case in harvest(watch, limit=20).cases] == []


def test_the_same_question_from_two_traces_or_with_another_name_is_one_case(watch, harvest):
    asked = ["My name is Anna Smith. Where is order W123?", "my name is John Brown, where is order W77881"]
    watch.ingest([unanswered(question) for question in [*asked, asked[0]]])
    (case,) = harvest(watch).cases
    assert (case.metadata["count"], case.known_failure, case.criteria) == (3, True, ("answered",))


def test_a_yes_is_grouped_by_its_request_and_by_what_failed(watch, harvest):
    watch.ingest(
        [
            tool_error("Change my flight", "Yes", "flight HAT030 not available on 2024-05-13"),
            tool_error("Hi, change my flight", "Yes, go ahead.", "flight HAT223 not available on 2024-06-01"),
            tool_error("Change my flight", "Yes", "gift card balance is not enough"),
            tool_error("Add a suitcase", "Yes", "gift card balance is not enough"),
        ]
    )
    assert sorted((case.metadata["failure"], case.metadata["count"]) for case in harvest(watch).cases) == [
        ("change: flight # not available on #", 2),
        ("change: gift card balance is not enough", 1),
        ("change: gift card balance is not enough", 1),
    ]


def test_a_turn_without_history_takes_it_from_its_session(watch, harvest):
    for session, request in enumerate(["Cancel my subscription", "Change my address"], 1):
        watch.ingest([{"input": request, "output": "Are you sure?", "session_id": session}])
        watch.ingest([unanswered("Yes", session_id=session)])
    assert {case.history[0].content for case in harvest(watch).cases} == {"Cancel my subscription", "Change my address"}


def test_a_limit_reaches_every_category_before_it_repeats_one(watch, harvest):
    flood = [tool_error(request, "Yes", "timed out") for request in PROBLEMS[:8] for _ in range(5)]
    watch.ingest([*flood, unanswered("Can I pay in parts?"), tool_error("Add a suitcase", "Yes", "no such booking")])
    assert len({case.category for case in harvest(watch, limit=3).cases}) == 3


def test_people_name_categories_and_cancel_failures(watch, harvest):
    answered = {"id": "rude", "input": "What are your hours?", "output": "Look it up."}
    watch.ingest([answered, unanswered("Ping the server", id="fine"), unanswered("Can I pay in parts?", id="bad")])
    label(watch, "rude", "fail", category="rudeness")
    label(watch, "fine", "pass", judge="answered")
    bad, rude = harvest(watch).cases  # With no model, the labelled one has nothing to check yet.
    assert (rude.category, rude.expected, rude.metadata["bad_output"]) == ("rudeness", None, "Look it up.")
    assert bad.metadata["turn_id"] == "bad"


def test_the_forbidden_phrase_that_was_said_goes_into_the_case(open_watch, harvest):
    watch = open_watch(judges=[{"name": "promises", "check": "must_not_include", "phrases": ["guaranteed", "free"]}])
    watch.ingest([{"input": "Will I get my money back?", "output": "It is guaranteed."}])
    (case,) = harvest(watch).cases
    assert (case.criteria, case.must_not_include) == (("promises",), ("guaranteed",))


def test_a_hand_written_case_covers_its_copies_and_lends_its_split(watch, harvest, golden):
    failure = {"failure": "not_cut_off"}
    lines = [{"id": "mine", "input": "How do I block my card?"}]
    lines += [{"id": "other", "input": "Do you ship to Canada?", "split": "holdout", "metadata": failure}]
    golden.write_text("\n".join(map(json.dumps, lines)))
    watch.ingest([unanswered("hello how do i blokc my card"), unanswered("Do you shipp to Canada?")])
    choice = harvest(watch)
    assert [(case.input, case.split) for case in choice.cases] == [("Do you shipp to Canada?", "holdout")]
    assert [(again.id, again.count) for again in choice.recurrences] == [("mine", 1)]
    assert "1 known case failed again" in summary(choice, "golden.jsonl")


def test_a_removed_case_stays_out_until_the_file_itself_is_deleted(watch, harvest, golden, tmp_path):
    watch.ingest([unanswered("Where is my parcel?")])
    harvest(watch)
    golden.write_text("")
    watch.ingest([unanswered("Hi, where is my parcell?") for _ in range(3)])
    assert harvest(watch).cases == ()
    assert "parcel" not in (tmp_path / "golden.jsonl.seen").read_text()
    golden.unlink()
    assert len(harvest(watch).cases) == 1


def test_a_dry_run_and_a_broken_file_write_nothing(watch, harvest, golden, tmp_path):
    watch.ingest([unanswered("Where is my parcel?")])
    assert len(harvest(watch, dry_run=True).cases) == 1
    assert not list(tmp_path.glob("*golden*"))
    golden.write_bytes(broken := b'{"id": 1, "input": "Hi"}\n\n{"id": 2, "input": }')
    with pytest.raises(InputError, match="line 3"):
        harvest(watch)
    assert golden.read_bytes() == broken


def test_harvests_at_once_add_each_problem_once(watch, harvest, golden):
    watch.ingest([unanswered(problem) for problem in PROBLEMS[:6]])
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda _: harvest(watch, limit=2), range(4)))
    assert len(read_cases(golden)) == 6


def test_a_sample_spreads_good_turns_over_the_tags(watch, harvest):
    good = [{"input": problem, "output": "Here you are.", "tags": ["common"]} for problem in PROBLEMS[:10]]
    watch.ingest([*good, {"input": "Are you hiring?", "output": "No.", "tags": ["rare"]}, unanswered("Any sales?")])
    cases = harvest(watch, limit=2, typical=True).cases
    assert {case.tags for case in cases} == {("common",), ("rare",)}
    assert all("answered" in case.criteria and not case.known_failure and not case.expected for case in cases)


def test_ci_harvests_from_a_server_with_no_store_of_its_own(watch, cli, webhook, tmp_path):
    def forward(request):
        response = watch.http.post(request.path, json=request.json)
        return response.status_code, response.json(), {}

    watch.ingest([unanswered("Ping @everyone | <img src=x>")])
    webhook.answer = forward
    cli.env |= {"TURNWATCH_TOKEN": "secret", "TURNWATCH_DATA_DIR": str(tmp_path / "none")}
    assert "`Ping @everyone \\| <img src=x>`" in cli.run("harvest", "--server", webhook.url).stdout
    assert cli.json("harvest", "--server", webhook.url) == []
    assert webhook.requests[0].headers["authorization"] == "Bearer secret"
    assert len(read_cases(tmp_path / "golden.jsonl")) == 1 and not (tmp_path / "none").exists()
