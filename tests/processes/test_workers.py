import random

from monitor.core.clock import HOUR, SECOND, iso
from monitor.store import work
from tests.support.processes import eventually
from tests.support.side_by_side import assert_rollups_equal_a_rebuild, count_deadlocks
from tests.support.stored import stored_text
from tests.support.watch import NOW, Watch

SETTINGS = {"key": "one for all", "ingest": {"settle_seconds": 0, "tags": {"keywords": {"refunds": ["refund"]}}}}


def made_up(index, chance):
    session = chance.randrange(25)
    return {
        "id": f"t{index}",
        "time": iso(NOW - HOUR + index * SECOND),
        "session_id": f"s{session}",
        "input": chance.choice(["I want a refund", "Get me a human", "Why?"]) + " zebrafinch" * (session == 0),
        "output": chance.choice(["", "Yes.", "No."]),
        "error": chance.choice([None, None, "time-out"]),
        "release": f"v{index // 60}",
    }


def test_three_workers_under_traffic_and_erasure_give_what_one_process_gives(cli, open_watch, postgres_url, tmp_path):
    chance = random.Random(1)
    turns = [made_up(index, chance) for index in range(300)]
    sent = chance.sample([*turns, *(turn | {"output": "Revised."} for turn in turns[::7])], k=343)
    cli.configure(database_url=postgres_url, **SETTINGS)
    shared, alone = open_watch(database_url=postgres_url, **SETTINGS), Watch(tmp_path / "alone", **SETTINGS)
    logs = [cli.start("worker")[1] for _ in range(3)]

    def query(statement):
        with shared.monitor.store.read() as db:
            return db.exec_driver_sql(statement).scalar()

    eventually(lambda: query("SELECT count(*) FROM processes") == 3)
    for watch in (alone, shared):
        for at in range(0, len(sent), 10):
            watch.post("turns", sent[at : at + 10])
            watch.post("feedback", {"turn_id": sent[at]["id"], "name": "thumbs", "value": 0})
            if at == 200:
                watch.post("forget", {"session": "s0"})
    alone.run()
    eventually(lambda: shared.status()["turns"] == alone.status()["turns"])
    cli.close()
    with shared.monitor.store.read() as db:
        assert not work.count_set_aside(db, "settle")
    shared.now = alone.now = query("SELECT max(last_time) FROM counters") + HOUR
    shared.run()
    alone.run()

    assert shared.items("report", by="tag", since="60d") == alone.items("report", by="tag", since="60d") != []
    assert shared.items("report/traffic", since="60d") == alone.items("report/traffic", since="60d")
    assert_rollups_equal_a_rebuild(shared.monitor.store)
    assert "zebrafinch" not in stored_text(shared)
    assert count_deadlocks(postgres_url) == 0
    assert [log.read_text() for log in logs] == [""] * 3
    alone.close()
