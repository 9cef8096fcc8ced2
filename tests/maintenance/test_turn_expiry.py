import random
from concurrent.futures import ThreadPoolExecutor

import pytest

from monitor.core.clock import DAY, HOUR, MINUTE, SECOND, iso
from monitor.maintenance import retention
from monitor.metrics import blocks
from monitor.store import counters
from tests.support.stored import stored_text
from tests.support.traffic import shop_turns
from tests.support.watch import NOW

START = NOW - 3 * HOUR
SHARED = "a sentence that is long enough to be stored only once for all the turns of its session"
PERIOD = {"since": iso(START), "until": iso(NOW)}


def made_up(index, chance):
    return {
        "id": f"zebra-{index}",
        "time": iso(START + chance.randrange(2 * HOUR)),
        "session_id": f"zebra-session-{index % 9}",
        "user_id": f"zebra-user-{index % 9}",
        "input": f"Question {index} from anna@example.com",
        "output": chance.choice(["", "Yes."]),
        "error": chance.choice([None, "time-out"]),
        "tags": [chance.choice("ab")],
        "latency_ms": chance.randrange(500, 900),
        "feedback": [{"name": "thumbs", "value": index % 2}],
    }


def history(watch):
    kept = ("id", "state", "count", "users", "rate", "low", "high", "first_seen", "last_seen", "suspects", "trend")
    modes = [{name: mode[name] for name in kept} for mode in watch.items("failure-modes", **PERIOD)]
    return watch.items("report", by="tag"), watch.items("report/traffic"), modes


def count_rows(watch, table):
    with watch.monitor.store.read() as db:
        return db.exec_driver_sql(f"SELECT count(*) FROM {table}").scalar()


def test_turns_go_and_every_figure_stays_midway_and_at_the_end(open_watch, database_url, monkeypatch):
    monkeypatch.setattr(blocks, "MAX_TURNS", 8)
    monkeypatch.setattr(retention, "BATCH", 25)
    watch, chance = open_watch(database_url=database_url, retention={"turn_days": 10}), random.Random(1)
    turns = [made_up(index, chance) for index in range(70)]
    watch.ingest(turns[:40])
    watch.now += DAY
    watch.ingest(turns[40:])
    watch.post("feedback", {"session_id": "zebra-session-1", "name": "resolved", "value": True})
    watch.run()
    before = history(watch)
    assert before[2]

    for days, left in ((9.5, 30), (1, 0)):
        watch.now += int(days * DAY)
        watch.run()
        assert (len(watch.items("turns")), watch.status()["turns"]) == (left, left)
        assert history(watch) == before
    assert "zebra" not in stored_text(watch)
    tables = ("traces", "texts", "text_keys", "members", "sampled_turns", "lookups", "feedback", "rollup_blocks")
    assert {table: count_rows(watch, table) for table in tables} == dict.fromkeys(tables, 0)
    mode = f"/failures/{before[2][0]['id']}"
    for path in ("/", "/failures", mode, "/compare?by=tag&before=a&after=b", "/turns", "/cases", "/alerts", "/judges"):
        assert watch.http.get(f"{path}{'&' if '?' in path else '?'}since=all").status_code == 200, path

    watch.ingest(turns)
    assert history(watch) == before
    assert watch.problems()["turns_in_expired_periods"]["count"] == 70


def test_labelled_turns_and_cases_remain_and_can_still_be_erased(open_watch, database_url):
    watch = open_watch(database_url=database_url, retention={"text_days": 1, "turn_days": 2})
    ids = ("labelled", "case", "plain")
    watch.ingest([{"id": id_, "session_id": "s", "input": f"{SHARED} {id_}?", "error": id_} for id_ in ids])
    watch.post("labels", {"turn_id": "labelled", "label": "fail"})
    watch.post("cases", {"turn_id": "case", "state": "accepted"})
    watch.now += 3 * DAY
    watch.run()
    assert {turn["id"]: turn["input"] for turn in watch.items("turns")} == {
        "labelled": f"{SHARED} labelled?",
        "case": "",
    }
    assert [case["turn_id"] for case in watch.items("cases", state="accepted")] == ["case"]
    assert watch.items("report/traffic")[0]["turns"] == 3

    watch.post("forget", {"session": "s"})
    watch.run()
    assert SHARED not in stored_text(watch)
    assert watch.items("report/traffic")[0]["turns"] == 1


def test_a_mode_keeps_its_history_through_a_merge_and_an_erasure_and_is_not_new_again(open_watch, database_url):
    watch = open_watch(database_url=database_url, retention={"turn_days": 1})

    def send(error, users):
        watch.ingest([{"user_id": f"u{n}", "input": "Hi", "output": "Hello.", "error": error} for n in users])

    send("the card was declined", range(2))
    send("no route to the warehouse", range(2, 5))
    watch.now += 2 * DAY
    watch.run()
    larger, smaller = watch.items("failure-modes")
    watch.post(f"failure-modes/{smaller['id']}/merge", {"into": larger["id"]})
    watch.run()
    watch.post("forget", {"user": "u0"})
    watch.run()
    assert [(mode["count"], mode["users"]) for mode in watch.items("failure-modes")] == [(5, 4)]

    watch.ingest([{"input": "Hi", "output": "Hello."} for _ in range(400)])
    send("no route to the warehouse", range(10, 30))
    assert [(mode["id"], mode["count"]) for mode in watch.items("failure-modes")] == [(larger["id"], 25)]
    assert not [alert for alert in watch.items("alerts") if alert["kind"] == "new_failure_mode"]


def test_an_old_alert_stands_when_its_turns_are_gone_and_the_detector_starts_again(open_watch):
    watch = open_watch(retention={"turn_days": 1})
    turns = list(shop_turns(900, lambda index, _: 0.7 if 400 < index < 500 else 0.02, end=NOW, gap=SECOND))
    watch.ingest(turns)
    watch.post("labels", {"turn_id": turns[0]["id"], "label": "pass"})
    before = watch.items("alerts")
    assert "resolved" in [alert["state"] for alert in before]
    watch.now += 2 * DAY
    watch.run()
    watch = open_watch(alerts={"min_drop": 4})
    watch.now += 2 * DAY + HOUR
    watch.run()
    assert [(a["id"], a["observed"]) for a in watch.items("alerts")] == [(a["id"], a["observed"]) for a in before]


def test_expiry_and_a_request_do_not_wait_for_each_other(open_watch, postgres_url, monkeypatch):
    watch = open_watch(database_url=postgres_url, retention={"turn_days": 1})
    watch.ingest([{"id": id_, "session_id": id_[0], "input": SHARED} for id_ in ("a1", "a2", "b1")])
    watch.now += DAY + 10 * MINUTE
    add, sent = counters.add, []

    def send_meanwhile(db, amounts, *others, **options):
        if {"expired_turns", "deleted_turns"} & set(amounts):
            with ThreadPoolExecutor(1) as pool:
                sent.append(pool.submit(watch.post, "turns", {"session_id": "b", "input": SHARED}).result())
        add(db, amounts, *others, **options)

    monkeypatch.setattr(counters, "add", send_meanwhile)
    with watch.monitor.store.write_intake() as request:
        request.exec_driver_sql("SELECT 1 FROM traces WHERE id = 'a2' FOR UPDATE")
        retention.expire(watch.monitor)
    monkeypatch.undo()
    assert (len(sent), sorted(turn["id"] for turn in watch.items("turns"))) == (2, ["a1", "a2"])
    watch.run()
    assert [turn["input"] for turn in watch.items("turns")] == [SHARED, SHARED]


@pytest.mark.parametrize("days", [0, -1, "soon"])
def test_a_senseless_age_is_refused(run_command, days):
    ran = run_command("run-once", retention={"turn_days": days})
    assert (ran.code, "retention.turn_days" in ran.stderr) == (2, True)
