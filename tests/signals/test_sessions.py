import json
from itertools import permutations

import pytest

from monitor.core.clock import DAY, MINUTE, SECOND, iso
from monitor.core.text.cues import Text
from monitor.signals.rephrase import THRESHOLD, chance_of_rephrase
from monitor.signals.session_window import PAGE
from monitor.training.signals.corpus import written
from tests.support.watch import NOW

CHAT = [
    ("Where is my parcel W123?", "We sell lamps."),
    ("Where is the parcel W123?", "We sell rugs."),
    ("Позовите оператора", "Соединяю."),
]


def test_signals_sit_on_the_turn_that_caused_them_in_any_order_of_arrival(watch_on_each):
    for session, order in enumerate(permutations(range(3))):
        for i in order:
            place = {"id": f"{session}-{i}", "session_id": f"s{session}", "time": iso(NOW + i * SECOND)}
            watch_on_each.ingest(place | {"input": CHAT[i][0], "output": CHAT[i][1]})
        found = [watch_on_each.turn(f"{session}-{i}")["signals"] for i in range(3)]
        assert found == [["rephrase"], ["escalation"], []]


def session(*exchanges, id_="s", start=NOW - DAY, **fields):
    return [
        {"id": f"{id_}{i}", "session_id": id_, "time": iso(start + i * MINUTE), "input": asked, "output": answer}
        | fields
        for i, (asked, answer) in enumerate(exchanges)
    ]


def signals(watch):
    return {turn["id"]: turn["signals"] for turn in watch.items("turns") if turn["signals"]}


def test_evidence_quotes_the_words(watch):
    watch.ingest(session(("Where is it?", "We sell lamps."), ("Ты издеваешься? Позови оператора", "Минуту.")))
    evidence = watch.turn("s0")["evidence"]
    assert "издеваешься" in evidence["frustration"]
    assert "позови оператора" in evidence["escalation"]


@pytest.mark.parametrize(
    ("answer", "fields", "is_left"),
    [
        ("Sorry, I can't help with that.", {}, True),
        ("На жаль, я не можу допомогти з цим.", {}, True),
        ("Could you give me the order number?", {}, True),
        ("Какой у вас номер заказа?", {}, True),
        (None, {}, True),
        ("It ships on Friday.", {}, False),
        ("It ships on Friday. Is there anything else I can help with?", {}, False),
        ("Заказ приедет в пятницу. Чем ещё могу помочь?", {}, False),
        ("It ships on Friday. Would you like a reminder?", {}, False),
        (None, {"partial": True}, False),
        ("Sorry, I can't help with that.", {"session_id": None}, False),
        ("Sorry, I can't help with that.", {"handoff": True}, False),
        ("Sorry, I can't help with that.", {"input": "Thanks, bye"}, False),
        ("What is the order number?", {"feedback": [{"name": "resolved", "value": True}]}, False),
    ],
)
def test_an_old_session_is_decided_at_once(watch, answer, fields, is_left):
    watch.ingest(session(("Where is my order?", answer), **fields))
    assert ("abandonment" in watch.turn("s0")["signals"]) == is_left


def test_abandonment_waits_for_quiet_and_is_withdrawn_when_the_user_returns(watch_on_each):
    watch = watch_on_each
    first, second = session(("Cancel my order", "What is its number?"), ("W123", "Cancelled."), start=NOW)
    watch.ingest(first)
    watch.tick(29 * 60)
    assert (signals(watch), watch.status()["backlog_by_stage"]["signals"]) == ({}, 0)
    watch.tick(60)
    assert signals(watch) == {"s0": ["abandonment"]}
    watch.ingest(second)
    assert signals(watch) == {}


def test_usual_spellings_of_a_thumb_down(watch):
    down = [("thumbs", 0), ("Thumbs", -1), ("thumbs_up", False), ("user-feedback", "Down"), ("thumbs", "👎")]
    down += [("thumbs_down", 1), ("helpful", "no"), ("user_rating", "0"), ("stars", 1), ("dislike", True)]
    other = [("thumbs", 1), ("thumbs", "up"), ("thumbs_down", 0), ("rating", 1), ("toxicity", 0), ("resolved", 0)]
    feedback = [{"name": name, "value": value} for name, value in down + other]
    watch.ingest([{"id": i, "input": "Hi", "output": "Hello", "feedback": [own]} for i, own in enumerate(feedback)])
    assert signals(watch) == {str(i): ["thumbs_down"] for i in range(len(down))}


def test_configured_feedback(open_watch):
    watch = open_watch(signals={"feedback": {"CSAT": {"negative": [1, 2]}, "vote": "nothing", "to_desk": "escalated"}})
    feedback = [("csat", 2), ("csat", 3), ("vote", 0), ("to_desk", True)]
    watch.ingest([{"id": i, "input": "Hi", "feedback": [{"name": n, "value": v}]} for i, (n, v) in enumerate(feedback)])
    assert signals(watch) == {"0": ["thumbs_down"], "3": ["escalation"]}


def test_a_later_thumb_replaces_an_earlier_one_whatever_their_ids_and_arrival(watch):
    watch.ingest(session(("Price?", "$5.")))
    for id_, value, second, expected in (("a", 0, 2, {"s0": ["thumbs_down"]}), ("b", 1, 3, {}), ("c", 0, 1, {})):
        time = iso(NOW + second * SECOND)
        watch.post("feedback", {"turn_id": "s0", "id": id_, "name": "thumbs", "value": value, "time": time})
        watch.run()
        assert signals(watch) == expected


def test_session_feedback_sits_on_the_last_turn_before_it(watch_on_each):
    turns = session(("Price?", "$5."), ("Colour?", "Red."), ("Size?", "Small."))
    thumb = {"session_id": "s", "name": "thumbs", "value": 0}
    watch_on_each.post("feedback", thumb | {"time": iso(NOW - DAY + 90 * SECOND)})
    watch_on_each.ingest(turns)
    assert signals(watch_on_each) == {"s1": ["thumbs_down"]}
    watch_on_each.post("feedback", thumb)
    watch_on_each.run()
    assert signals(watch_on_each) == {"s2": ["thumbs_down"]}


def test_handoffs(open_watch):
    config = {"handoff_tools": "zendesk_*", "handoff_spans": ["desk"], "handoff_phrases": ["A teammate takes over!"]}
    to_person = [{"tool_calls": [{"name": name}]} for name in ("transfer_to_human_agents", "escalate", "Zendesk_open")]
    to_person += [{"steps": [{"name": "desk"}]}, {"steps": [{"name": "HumanHandoff"}]}, {"handoff": True}]
    to_person += [{"output": text} for text in ("OK, a teammate takes over.", "Переключаю вас на оператора.")]
    names = ("transfer_to_billing_agent", "escalate_to_research_agent", "should_escalate", "contact_human_resources")
    other = [{"tool_calls": [{"name": name}]} for name in (*names, "transfer_money", "transfer_back_to_supervisor")]
    other += [{"output": "Shall I connect you to an agent?"}, {"output": "I'm transferring you to the billing agent."}]
    watch = open_watch(signals=config)
    watch.ingest([{"id": i, "input": "Hi", "output": "OK"} | fields for i, fields in enumerate(to_person + other)])
    assert signals(watch) == {str(i): ["escalation"] for i in range(len(to_person))}


def test_a_handoff_is_announced_after_a_refusal_but_not_by_one(watch):
    announced = ["I can't change that, so I'm passing you to a fraud specialist.", "A nurse is taking over now."]
    announced += ["Этого я не умею, поэтому передаю чат инженеру.", "Не можу це змінити, тому передаю вас фахівцеві."]
    others = ["I'm not transferring you to a person yet.", "If it happens again, I will transfer you to a person."]
    others += ["I'm sending the file to your inbox.", "Я не передаю данные сотрудникам.", "Передаю посилку кур'єру."]
    watch.ingest([{"input": "Hello", "output": answer} for answer in announced + others])
    assert {turn["output"] for turn in watch.items("turns") if "escalation" in turn["signals"]} == set(announced)


def test_a_request_and_the_handoff_that_answers_it_count_once(watch):
    exchanges = [("Price?", "$5."), ("Get me a human", "Connecting you to an operator.")]
    watch.ingest([*session(*exchanges), *session(exchanges[1], id_="first")])
    assert signals(watch) == {"s0": ["escalation"], "first0": ["escalation"]}


def test_a_session_longer_than_a_page(watch):
    count = 2 * PAGE + 50
    turns = session(*[("Operator!" if i % 100 == 0 else f"{i}", "OK.") for i in range(1, count + 1)])
    watch.post("feedback", [{"session_id": "s", "name": name, "value": 1} for name in ("resolved", "thumbs")])
    watch.ingest(turns)
    assert signals(watch) == {f"s{i - 2}": ["escalation"] for i in range(100, count, 100)}
    (row,) = watch.items("report/traffic")
    assert (row["sessions"], row["outcomes"]["resolved"]["count"], row["feedback"]["thumbs_up"]["n"]) == (1, 1, 1)


def test_the_model_settles_only_borderline_pairs_and_each_once(open_watch, model_server):
    pairs = [texts for _, texts in written("rephrase_en.txt")]
    chance = {chance_of_rephrase(*map(Text, texts)): texts for texts in pairs}
    unsure, sure = chance[max(x for x in chance if x < THRESHOLD)], chance[min(chance)]
    model_server.reply = lambda _: json.dumps({"reason": "the same need", "rephrase": True})
    watch = open_watch(models=model_server.models, judges=[{"check": "answered"}], signals={"model": "default"})
    for id_, (first, answer, second) in (("unsure", unsure), ("sure", sure)):
        watch.ingest(session((first, answer), (second, "OK."), id_=id_))
    watch.post("feedback", {"turn_id": "unsure0", "name": "copied", "value": 1})
    watch.run()
    assert (signals(watch), len(model_server.requests)) == ({"unsure0": ["rephrase"]}, 1)


@pytest.mark.parametrize(
    ("first", "answer", "second"),
    [
        ("I'll be in touch about the upgrade", "Sure, take your time.", "Thanks! I'll be in touch soon"),
        ("Thank you for the refund", "You're welcome.", "Thank you again for the refund. Goodbye!"),
        ("Спасибо за возврат", "Обращайтесь.", "Ещё раз спасибо за возврат, до свидания"),
        ("Дякую, я подумаю про тариф", "Звертайтеся.", "Дякую, подумаю про тариф і дам знати"),
    ],
)
def test_thanks_and_goodbyes_are_not_rephrases(watch, first, answer, second):
    watch.ingest(session((first, answer), (second, "Bye.")))
    assert signals(watch) == {}


def test_thanks_do_not_hide_a_request_that_is_made_again(watch):
    watch.ingest(session(("Where is my parcel?", "We sell lamps."), ("Thanks, but where is my parcel?", "In Leeds.")))
    assert signals(watch) == {"s0": ["rephrase"]}


@pytest.mark.parametrize(
    "judge", [{"check": "must_not_include", "phrases": "WRONG"}, {"name": "j", "question": "Right?"}]
)
def test_the_model_reads_a_pair_with_few_shared_words_only_after_a_failed_answer(open_watch, model_server, judge):
    def reply(request):
        if "second_message" in (sent := json.dumps(request)):
            return json.dumps({"reason": "the same need", "rephrase": True})
        return json.dumps({"reason": "as it says", "verdict": "fail" if "WRONG" in sent else "pass"})

    model_server.reply = reply
    watch = open_watch(models=model_server.models, judges=[judge], signals={"model": "default"}, sampling={"rate": 1})
    for id_, answer in (("failed", "Yes, it is WRONG."), ("passed", "Yes, it is.")):
        watch.ingest(session(("Is the blue sofa sturdy?", answer), ("Three kids jump a lot.", "OK."), id_=id_))
    assert signals(watch) == {"failed0": ["rephrase"]}


def test_another_request_about_the_same_order_is_no_rephrase(watch):
    asked = ["Where is my order W72118?", "How do I return W72118?"]
    asked += ["Коли кур'єр привезе посилку W87676?", "Чи є в наявності лампа сірого кольору?"]
    answers = ["Order W72118 left our warehouse yesterday and should arrive in 2 days.", "I have started a return."]
    answers += ["Кур'єр приїде завтра до полудня й зателефонує вам за годину.", "Так, є."]
    for number, (question, answer) in enumerate(zip(asked, answers, strict=True)):
        watch.post("turns", {"session_id": f"s{number // 2}", "input": question, "output": answer})
    watch.run()
    assert ["rephrase" in turn["signals"] for turn in watch.items("turns")] == [False] * 4
