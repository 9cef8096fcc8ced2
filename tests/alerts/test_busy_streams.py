import random
from collections import Counter

import pytest

from monitor.alerts.detection import observation_reader, rewind, session_sample
from monitor.alerts.detection.detector import ChangeDetector
from monitor.alerts.detection.measures import prepare_detection_plan
from monitor.core.clock import FOREVER, HOUR, MINUTE, SECOND, iso
from monitor.core.projects import Projects
from monitor.store import checkpoints, segments
from tests.support.watch import NOW

ONE_CHECK = {
    "judges": [{"name": "answered", "check": "answered"}],
    "alerts": {"topics": False, "disabled": ["signal", "latency", "cost"]},
}


def turn(index, time, *, fails=False, **fields):
    about = {"id": f"t{index}", "session_id": f"s{index // 2}", "time": iso(time)}
    return about | {"input": "Hi", "output": "" if fails else "Hello."} | fields


def read_by_detector(watch, project="default"):
    """The turns that a fresh detector would read, and how many the stored one has."""
    (measure,) = prepare_detection_plan(watch.monitor).measures.values()
    with watch.monitor.store.read() as db:
        (stream,) = segments.streams(db, Projects.named(project))
        page = observation_reader.ObservationReader(db, stream.pk, watch.now).page(measure, -FOREVER)
        return [own for own, _ in page.observations], checkpoints.progress(
            db, stream.pk, measure.name, measure.settings
        )[1]


@pytest.fixture
def low_rate(monkeypatch):
    monkeypatch.setattr(session_sample, "MOST_PER_MINUTE", 20)
    monkeypatch.setattr(session_sample, "SUSTAINED_MINUTES", 2)


def test_a_busy_stream_is_read_in_whole_sessions_at_a_steady_rate(open_watch, database_url, low_rate):
    watch, start = open_watch(database_url=database_url, **ONE_CHECK), NOW - HOUR
    rates = (60, 60, 240, 240, 240, 10, 10)
    times = [start + minute * MINUTE + n * MINUTE // rate for minute, rate in enumerate(rates) for n in range(rate)]
    watch.ingest([turn(index, time) for index, time in enumerate(times)])
    seen, count = read_by_detector(watch)
    by_minute = Counter((own.time - start) // MINUTE for own in seen)
    assert (by_minute[0], by_minute[6], count) == (60, 10, len(seen))
    assert all(4 <= by_minute[minute] <= 44 for minute in (1, 3, 4)), by_minute
    assert set(Counter(own.session for own in seen).values()) == {2}


def test_a_sample_gives_the_same_alert_in_any_order(open_watch, low_rate):
    watch, start = open_watch(**ONE_CHECK), NOW - HOUR
    turns = [turn(n, start + n * 2 * SECOND, fails=n % 50 == 9 or (n > 750 and n % 3 > 0)) for n in range(900)]
    watch.ingest([own | {"project": "ordered"} for own in turns])
    random.Random(1).shuffle(turns)
    for first in range(0, 900, 300):
        watch.ingest([own | {"project": "shuffled"} for own in turns[first : first + 300]])
    (ordered,), (shuffled,) = (watch.items("alerts", project=name) for name in ("ordered", "shuffled"))
    fields = ("since", "fired_at", "n", "baseline", "observed", "examples")
    assert [ordered[name] for name in fields] == [shuffled[name] for name in fields]
    assert read_by_detector(watch, "shuffled")[1] < 600


def test_an_id_that_all_requests_share_does_not_hide_them(open_watch, low_rate, monkeypatch):
    monkeypatch.setattr(session_sample, "NO_CONVERSATION_AFTER", 5)
    watch = open_watch(**ONE_CHECK)
    watch.ingest([turn(n, NOW - HOUR + n * SECOND, session_id="default") for n in range(180)])
    assert read_by_detector(watch)[1] == 180


@pytest.fixture
def live(open_watch, monkeypatch):
    """Three hours of live traffic, a turn a minute, under limits that it exceeds."""
    monkeypatch.setattr(rewind, "LONG_REWIND", 10)
    monkeypatch.setattr(rewind, "LATEST_TURNS", 20)
    watch = open_watch(**ONE_CHECK)
    for step in range(45):
        watch.now += 4 * MINUTE
        watch.post("turns", [turn(4 * step + n, watch.now + (n - 3) * MINUTE) for n in range(4)])
        if step % 5 == 4:
            watch.run()
    return watch


def too_late(watch):
    return watch.status()["counts"].get("changes_too_late_for_alerts", 0)


def test_late_turns_are_read_up_to_the_stated_lateness_and_an_import_always(live):
    live.ingest(turn(1000, live.now - 55 * MINUTE))
    assert (read_by_detector(live)[1], too_late(live)) == (181, 0)

    live.now += 2 * MINUTE
    live.ingest(turn(1002, NOW + 2 * MINUTE + SECOND))
    assert (read_by_detector(live)[1], too_late(live), live.rate("answered")["n"]) == (181, 1, 182)

    live.ingest([turn(2000 + n, NOW - 9 * HOUR + n * MINUTE) for n in range(70)])
    assert (read_by_detector(live)[1], too_late(live)) == (252, 1)


def test_a_second_long_rewind_waits_a_minute_while_new_turns_are_read(live):
    live.ingest(turn(1000, live.now - 40 * MINUTE))
    live.ingest([turn(1002, live.now - 50 * MINUTE), turn(1004, live.now)])
    assert read_by_detector(live)[1] == 182
    live.tick(61)
    assert (read_by_detector(live)[1], too_late(live)) == (183, 0)


def test_a_late_signal_is_folded_only_by_its_own_measure(open_watch, monkeypatch):
    monkeypatch.setattr(observation_reader, "PAGE", 60)
    watch, folded = open_watch(alerts={"topics": False}), Counter()
    watch.ingest([turn(n, NOW - HOUR + n * SECOND, session_id=None, latency_ms=900) for n in range(120)])
    observe = ChangeDetector.observe
    monkeypatch.setattr(
        ChangeDetector, "observe", lambda d, seen: folded.update(v for _, v in seen) or observe(d, seen)
    )
    watch.post("feedback", {"turn_id": "t5", "name": "thumbs", "value": 0})
    watch.run()
    assert folded == {False: 119, True: 1}
