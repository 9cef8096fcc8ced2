"""A trace with several exchanges becomes several turns of one session."""

import pytest

from monitor.core.clock import DAY
from tests.support.assembled import assembled, call, step
from tests.support.traffic import otlp, trace_id

TALK = [("Can I return a kettle?", "Yes, for 30 days."), ("And a refund?", "In five days."), ("Thanks", "Goodbye.")]


def asked(number):
    earlier = [said for question, answer in TALK[:number] for said in (("user", question), ("assistant", answer))]
    return [("system", "Be brief."), *earlier, ("user", TALK[number][0])]


def voice_call(**more):
    spans = [step(1, name="conversation", more={"user.id": "u1"} | more)]
    for n, (_, answer) in enumerate(TALK):
        spans.append(step(10 + n, name="turn", parent=1, second=10 * n, more={"turn.number": n + 1}))
        spans.append(call(20 + n, asked(n), answer, parent=10 + n, second=10 * n, more={"llm.token_count.prompt": 5}))
    return spans


def said(watch):
    return [(turn["input"], turn["output"]) for turn in watch.items("turns")]


def send(watch, *spans):
    assert watch.send_otlp(otlp(*spans)).status_code == 200
    watch.run()


SHAPES = {
    "turn spans": voice_call(),
    "bare calls": [step(1), *(call(2 + n, asked(n), a, second=10 * n) for n, (_, a) in enumerate(TALK))],
    "handlers": [step(1, name="WS /chat"), *(step(2 + n, *s, parent=1, second=n) for n, s in enumerate(TALK))],
    "a root that repeats the first question": [step(1, TALK[0][0], TALK[2][1]), *voice_call()[1:]],
}


@pytest.mark.parametrize("shape", SHAPES)
def test_each_exchange_is_a_turn_of_one_session(watch, shape):
    send(watch, *SHAPES[shape])
    turns = watch.items("turns")
    assert said(watch) == TALK
    assert (turns[0]["id"], {turn["session_id"] for turn in turns}) == (trace_id(1), {trace_id(1)})
    assert [turn["latency_ms"] for turn in turns] == [1000] * 3


@pytest.mark.parametrize(
    "second",
    [
        call(3, [*asked(0), ("assistant", TALK[0][1]), ("user", "That is not JSON. Try again.")], "Yes.", second=1),
        call(3, [*asked(0), ("assistant", TALK[0][1]), ("user", "Observation: 30 days")], "Yes.", second=5),
        call(3, [("user", f"Translate: {TALK[0][1]}")], "Ja, 30 Tage lang.", second=5),
        call(
            3,
            [*asked(0), ("assistant", TALK[0][1]), ("user", "Write a short title for this chat.")],
            "Kettle",
            second=5,
        ),
    ],
    ids=["a retry", "an observation", "a pipeline", "a title"],
)
def test_a_programs_own_messages_start_no_turn(second):
    assert not assembled(step(1), call(2, asked(0), TALK[0][1]), second).later


@pytest.mark.parametrize("order", [1, -1], ids=["as they end", "reversed"])
def test_spans_that_come_one_by_one_and_again_give_the_same_turns(watch_on_each, order):
    root, *spans = voice_call(**{"conversation.id": "call-7"})
    for one in [*(spans[at ^ 1] for at in range(len(spans))), root][::order]:
        send(watch_on_each, one)
    send(watch_on_each, root, *spans)
    turns = watch_on_each.items("turns")
    assert said(watch_on_each) == TALK
    assert [turn["id"] for turn in turns] == [trace_id(1), *(f"{trace_id(1)}:{id_:016x}" for id_ in (21, 22))]
    assert {(t["session_id"], t["user_id"], t["input_tokens"], t["partial"]) for t in turns} == {
        ("call-7", "u1", 5, False)
    }
    assert (watch_on_each.status()["turns"], watch_on_each.status()["spans"]) == (3, 7)


def test_a_late_root_that_shows_one_exchange_takes_the_other_turns_back(watch):
    send(watch, *SHAPES["bare calls"][1:])
    assert len(said(watch)) == 3
    send(watch, step(1, "Simulate a talk", "Done."))
    assert (said(watch), watch.status()["turns"]) == ([("Simulate a talk", "Done.")], 1)


def test_erasure_reaches_every_exchange_and_a_resend_brings_none_back(watch_on_each):
    send(watch_on_each, *voice_call())
    assert watch_on_each.post("forget", {"user": "u1"})["turns"] == 3
    send(watch_on_each, *voice_call()[1:])
    assert (said(watch_on_each), watch_on_each.status()["spans"]) == ([], 0)


def test_every_exchange_expires(open_watch, database_url):
    watch = open_watch(database_url=database_url, retention={"text_days": 1})
    send(watch, *voice_call())
    watch.now += 2 * DAY
    watch.run()
    turns = watch.items("turns", since="2026-11-01")
    assert [(turn["expired"], turn["input"]) for turn in turns] == [(True, "")] * 3
    assert [watch.http.get(f"/api/v1/turns/{turn['id']}/spans").json()["items"] for turn in turns] == [[]] * 3
