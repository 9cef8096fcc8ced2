import random

import pytest

from monitor.core.clock import HOUR, MINUTE, SECOND, iso
from monitor.core.projects import ALL_PROJECTS
from monitor.metrics import blocks, rollups
from monitor.store import rollups as stored_rollups
from monitor.store import segments
from tests.support.watch import NOW

START = NOW - 3 * HOUR


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr(blocks, "MAX_TURNS", 8)


def made_up(index, chance):
    """Sessions span many blocks and both hours. A third of the turns crowd into one minute."""
    offset = chance.randrange(2 * HOUR) if index % 3 else 10 * MINUTE + chance.randrange(MINUTE)
    return {
        "id": f"t{index}",
        "time": iso(START + offset),
        "session_id": chance.choice([None, *(f"s{n}" for n in range(12))]),
        "input": f"Question {index}",
        "output": chance.choice(["", "Yes.", "No."]),
        "error": chance.choice([None, None, "time-out"]),
        "tags": [chance.choice("abc")],
        "latency_ms": chance.lognormvariate(7, 0.3),
    }


def cells(totals, *, session_sums=True):
    found = {(pk, name): value for pk in totals.segments for name, value in totals.of(pk).items()}
    return {key: value for key, value in found.items() if session_sums or "session_" not in key[1]}


def assert_equal_to_a_rebuild(watch):
    with watch.monitor.store.read() as db:
        (stream,) = (s.pk for s in segments.streams(db, ALL_PROJECTS))
        assert stored_rollups.read_blocks(db, "turns", stream, 15 * SECOND, START, NOW)
        for hour in (START, START + HOUR):
            for until in (hour + HOUR, hour + 10 * MINUTE + 31 * SECOND):
                rebuilt = cells(rollups.count(db, stream, hour, until))
                assert cells(rollups.between(db, stream, hour, until)) == pytest.approx(rebuilt)
        period = (START + 10 * MINUTE + 7 * SECOND, START + 83 * MINUTE)
        read, rebuilt = (cells(f(db, stream, *period), session_sums=False) for f in (rollups.between, rollups.count))
        assert read == pytest.approx(rebuilt)


def test_rollups_equal_a_rebuild_after_late_turns_revisions_feedback_and_erasure(watch_on_each):
    watch, chance = watch_on_each, random.Random(1)
    watch.ingest([made_up(index, chance) for index in range(90)])
    assert_equal_to_a_rebuild(watch)
    for indexes in ([90], [3], [4, 91, 92]):
        watch.ingest([made_up(index, chance) for index in indexes])
        assert_equal_to_a_rebuild(watch)
    watch.post("feedback", [{"turn_id": f"t{index}", "name": "thumbs", "value": 0} for index in (0, 6, 9)])
    watch.run()
    assert_equal_to_a_rebuild(watch)
    watch.post("forget", {"session": "s1"})
    watch.run()
    assert_equal_to_a_rebuild(watch)


def test_a_turn_that_leaves_its_session_is_taken_out_of_later_blocks(watch):
    turns = [{"id": f"t{n}", "time": iso(START + 10 * MINUTE + n * 4 * SECOND), "input": f"{n}"} for n in range(30)]
    watch.ingest([turn | {"session_id": "s"} for turn in turns])
    watch.ingest(turns[0] | {"session_id": "another"})
    assert_equal_to_a_rebuild(watch)


def test_a_change_or_a_read_counts_a_few_blocks_of_a_busy_hour(watch, monkeypatch):
    turns = [{"time": iso(START + n * 20 * SECOND), "session_id": f"s{n // 3}", "input": f"{n}"} for n in range(150)]
    watch.ingest(turns)
    counted, tally = [], blocks.tally
    monkeypatch.setattr(blocks, "tally", lambda facts, series: counted.append(len(facts.turns)) or tally(facts, series))
    watch.ingest({"time": iso(START + 20 * MINUTE + SECOND), "input": "Late"})
    (row,) = watch.items("report/traffic", since=iso(START + 90 * SECOND), until=iso(START + 40 * MINUTE + SECOND))
    assert row["turns"] == 117
    assert 0 < sum(counted) < 30


def test_the_blocks_of_an_hour_do_not_multiply_its_score_names(watch):
    def turn(n):
        scores = [{"name": "stars", "value": 4}, {"name": f"made_up_{n}", "value": 3}]
        return {"time": iso(START + n * MINUTE), "input": f"{n}", "feedback": scores}

    watch.ingest([turn(n) for n in range(40)])
    scores = watch.items("report/traffic")[0]["feedback"]["scores"]
    assert (len(scores), scores["stars"]) == (20, {"n": 40, "mean": 4})
