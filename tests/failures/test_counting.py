import random

import pytest

from monitor.core.clock import HOUR, MINUTE, SECOND, iso
from monitor.core.projects import ALL_PROJECTS
from monitor.failures.counting import FailureCounter
from monitor.metrics import blocks
from monitor.store import failure_counts, failure_modes, failures, segments
from tests.failures.conftest import counts, decide
from tests.support.watch import NOW

START = NOW - 2 * HOUR
ERRORS = ("the card was declined", "no route to the warehouse", "quota exceeded for search")


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr(blocks, "MAX_TURNS", 6)


def failing(index, chance):
    turn = {"id": f"t{index}", "time": iso(START + chance.randrange(12 * MINUTE)), "input": "Hi", "output": "Hello."}
    return turn | {"session_id": f"s{index % 7}", "tags": [chance.choice("ab")], "error": chance.choice(ERRORS)}


def assert_equal_to_a_rebuild(watch):
    with watch.monitor.store.read() as db:
        (stream,) = (s.pk for s in segments.streams(db, ALL_PROJECTS))
        stored = failure_counts.read(db, stream, START, NOW, failure_modes.of_projects(db, ALL_PROJECTS))
        rebuilt = FailureCounter(db, stream, watch.monitor.key).count(START, START + HOUR, START)
    spelled = [{c.mode: c.row | {"segments": list(map(tuple, c.segments))} for c in own} for own in (stored, rebuilt)]
    assert spelled[0] == spelled[1] != {}


def test_counts_equal_a_rebuild_after_late_turns_revisions_a_merge_and_an_erasure(watch_on_each):
    watch, chance = watch_on_each, random.Random(1)
    for indexes in (range(60), [60], [3, 4]):
        watch.ingest([failing(index, chance) for index in indexes])
        assert_equal_to_a_rebuild(watch)
    first, second, _ = watch.items("failure-modes")
    decide(watch, second, "merge", into=first["id"])
    assert_equal_to_a_rebuild(watch)
    watch.post("forget", {"session": "s1"})
    watch.run()
    assert_equal_to_a_rebuild(watch)


def test_a_new_failure_or_a_list_reads_a_few_blocks_of_a_busy_hour(watch, monkeypatch):
    turn = {"input": "Hi", "output": "Hello.", "error": ERRORS[0]}
    watch.ingest([turn | {"time": iso(START + n * 20 * SECOND)} for n in range(150)])
    read, between = [], failures.between
    monkeypatch.setattr(failures, "between", lambda *given: read.extend(found := between(*given)) or found)
    watch.ingest(turn | {"time": iso(START + 20 * MINUTE + SECOND)})
    period = {"since": iso(START + 90 * SECOND), "until": iso(START + 40 * MINUTE + SECOND)}
    assert list(counts(watch, **period).values()) == [117]
    assert 0 < len(read) < 15
