import json

from monitor.golden.harvest.summary import summary

CHECKS = [{"check": "answered"}, {"check": "no_step_failed"}]


def disliked(watch, id_, question, answer, **fields):
    watch.post("turns", {"id": id_, "input": question, "output": answer, **fields})
    watch.post("feedback", {"turn_id": id_, "name": "thumbs", "value": False})
    watch.run()


def test_a_failed_call_and_the_turns_metadata_go_into_a_case_that_its_answer_fails(watch, harvest):
    call = {"name": "refund", "arguments": {"amount": -5}}
    turn = {"input": "Refund me", "output": "Sorry.", "tool_calls": [call | {"error": "bad amount"}] * 2}
    watch.ingest([turn | {"metadata": {"plan": "free", "email": "ann@mail.com"}}])
    choice = harvest(watch)
    case = choice.cases[0].record()
    assert (case["failed_calls"], case["metadata"]["recorded_answer"]) == ([call], "fails")
    assert (case["turn_metadata"]["plan"], case["turn_metadata"]["email"][:7]) == ("free", "<EMAIL_")
    assert "1 of 1 fail on their recorded bad answer" in summary(choice, "golden.jsonl")


def test_a_failure_that_only_a_detail_of_the_turn_shows_still_fails_its_case(watch, harvest):
    watch.ingest([{"input": "Tell me a story", "output": "Once upon", "finish_reason": "length"}])
    watch.ingest([{"input": "Find my order", "output": "No.", "steps": [{"name": "search", "error": "timed out"}]}])
    assert [case.metadata["recorded_answer"] for case in harvest(watch).cases] == ["fails", "fails"]


def test_with_no_model_a_signal_waits_behind_the_others_and_a_goodbye_is_no_case(watch, harvest):
    for number in range(20):
        disliked(watch, f"often{number}", "What are your hours?", "Look it up.")
    disliked(watch, "bye", "Thanks for your help, have a nice day!", "You're welcome!")
    disliked(watch, "polite", "Thanks, but the parcel never came", "That is sad.")
    watch.ingest([{"input": question, "output": ""} for question in ("Can I pay in parts?", "Are you hiring?")])
    choice = harvest(watch)
    assert [case.metadata["recorded_answer"] for case in choice.cases] == ["fails", "fails", "unchecked", "unchecked"]
    assert choice.cases[-1].metadata["turn_id"] == "polite"
    assert "2 have nothing to check" in summary(choice, "golden.jsonl")


def test_with_a_model_a_signal_names_the_unmet_request_and_a_case_that_passes_gives_way(
    open_watch, harvest, model_server
):
    watch = open_watch(models=model_server.models, judges=CHECKS)
    asked = [{"role": "user", "content": "Move my flight to May"}, {"role": "assistant", "content": "Which booking?"}]
    for number in range(3):
        disliked(watch, f"fine{number}", "What are your hours?", "Nine to five.")
    disliked(watch, "bad", "ABC123", "WRONG booking.", history=asked)
    (case,) = harvest(watch, limit=1).cases
    assert (case.must_resolve, case.metadata["recorded_answer"]) == (("Move my flight to May",), "fails")
    assert "Move my flight" in json.dumps(model_server.requests[-1].json["messages"][-1])
    assert "1 would let it pass" in summary(harvest(watch), "golden.jsonl")
