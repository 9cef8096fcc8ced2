import json
import random

from rapidfuzz import process
from rapidfuzz.distance import OSA

from monitor.core.clock import SECOND, iso
from monitor.core.text import keywords
from tests.support.watch import NOW

SUBJECTS = """parcel courier tracking depot, invoice receipt tax accountant, пароль вход аккаунт профиль,
sofa cushion fabric stain, flight seat luggage gate, рецепт лікар аптека таблетки, router cable signal modem,
mortgage interest loan deposit, hotel breakfast balcony towel, bicycle saddle chain pedal"""
NEEDS = {words.split()[0]: words for words in SUBJECTS.split(",")}


def untagged(count, broken_from=None):
    pick = random.Random(1)
    for number in range(count):
        need = pick.choice(list(NEEDS))
        words = [NEEDS[need].split()[0], *pick.sample(NEEDS[need].split()[1:], 2)]
        is_broken = broken_from is not None and number >= broken_from and need == "invoice"
        output = "" if pick.random() < (0.9 if is_broken else 0.03) else "Done."
        time = iso(NOW - (count - number) * 30 * SECOND)
        yield {"id": f"t{number}", "time": time, "input": " ".join(words), "output": output, "metadata": {"need": need}}


def test_untagged_turns_get_topics_that_do_not_mix_needs(watch_on_each):
    turns = list(untagged(420))
    watch_on_each.ingest(turns[:400])
    watch_on_each.ingest([*turns[400:], {"id": "own", "input": "invoice tax", "topic": "mine"}])
    stored = [turn for turn in watch_on_each.items("turns") if turn["id"] != "own"]
    assert len({(turn["topic"], turn["metadata"]["need"]) for turn in stored}) == len({t["topic"] for t in stored}) >= 3
    assert watch_on_each.turn("own")["topic"] == "mine"
    rows = [row for row in watch_on_each.items("report", by="topic") if row["judge"] == "answered"]
    assert sum(row["n"] for row in rows) == 421


def test_topics_and_their_alert_do_not_depend_on_the_order_of_arrival(watch):
    turns = list(untagged(1300, broken_from=1000))
    watch.ingest([turn | {"project": "ordered"} for turn in turns])
    random.Random(2).shuffle(turns)
    for start in range(0, 1300, 450):
        watch.ingest([turn | {"project": "shuffled"} for turn in turns[start : start + 450]])

    def seen(project):
        topics = {turn["id"]: turn["topic"] for turn in watch.items("turns", project=project)}
        rows = {row["segment"]["topic"] for row in watch.items("report", by="topic", project=project)}
        alerts = watch.items("alerts", project=project)
        for record in (*alerts, *(mode for alert in alerts for mode in alert["failure_modes"])):
            record.update(id="", project="")
        return topics, rows, alerts

    topics, rows, (alert,) = seen("ordered")
    assert seen("shuffled") == (topics, rows, [alert])
    suspected = [suspect["topic"] for suspect in alert["suspects"] if "topic" in suspect]
    assert set(suspected[0].split(", ")) <= set(NEEDS["invoice"].split())


def test_what_one_person_said_names_no_topic(watch):
    own = [{"id": f"own{n}", "user_id": "u1", "input": "zebrafish aquarium", "time": iso(NOW // 2)} for n in range(100)]
    watch.ingest([*own, *untagged(300)])
    assert watch.turn("t0")["topic"]
    assert watch.turn("own0")["topic"] is None


def test_tagged_turns_and_a_switched_off_monitor_get_none(open_watch):
    watch = open_watch(alerts={"topics": False})
    watch.ingest(list(untagged(300)))
    assert watch.turn("t0")["topic"] is None
    watch = open_watch()
    watch.ingest([{"id": "tagged", "input": "invoice tax", "tags": ["billing"]}])
    assert (bool(watch.turn("t0")["topic"]), watch.turn("tagged")["topic"]) == (True, None)


def sessions(count):
    """Each says hello, asks, confirms and thanks, and no turn carries its history."""
    for number, turn in enumerate(untagged(count)):
        said = ["Hello!", turn["input"], "Great, I confirm the new choice", "Thanks, I think that is all, goodbye"]
        for place, text in enumerate(said):
            time = iso(NOW - (count - number) * 300 * SECOND + place * SECOND)
            yield turn | {"id": f"s{number}-{place}", "session_id": f"s{number}", "input": text, "time": time}


def test_a_session_s_topic_is_that_of_its_opening_request_whenever_that_arrives(watch_on_each):
    turns = list(sessions(252))
    late_request = turns.pop(-3)
    watch_on_each.ingest(turns[:1000])
    watch_on_each.ingest(turns[1000:])
    watch_on_each.ingest([late_request])
    stored = [turn for turn in watch_on_each.items("turns") if turn["input"] != "Hello!"]
    assert len({(turn["session_id"], turn["topic"]) for turn in stored}) == 252
    assert {word for turn in stored for word in turn["topic"].split(", ")} <= set(SUBJECTS.replace(",", "").split())


def test_a_model_names_topics_from_shared_words_alone(open_watch, model_server):
    def reply(prompt):
        _, *others = json.loads(prompt)["topics"]
        return json.dumps({"names": ["", *(f"About {words.split()[0]} {n}" for n, words in enumerate(others))]})

    model_server.reply = reply
    watch = open_watch(models=model_server.models, judges=[{"check": "answered"}])
    watch.ingest([turn | {"input": turn["input"] + " zebrafish" * (n == 0)} for n, turn in enumerate(untagged(300))])
    names = {turn["topic"] for turn in watch.items("turns")}
    assert sum(not name.startswith("About ") for name in names) == 1 < len(names)
    (request,) = model_server.requests
    assert b"zebrafish" not in request.body


def test_no_everyday_word_is_taken_for_a_mistyped_filler():
    alike = {
        word
        for filler in keywords.OFTEN_MISTYPED
        for word, _, _ in process.extract(
            filler, list(keywords.commonness()), scorer=OSA.distance, score_cutoff=1, limit=None
        )
    }
    assert alike - keywords.FILLERS == keywords.WORDS_LIKE_FILLERS
    assert keywords.gist("pleese renew lease") == ("renew", "lease")
