import random

from sqlalchemy import func, select

from monitor.core.clock import FOREVER
from monitor.store import checkpoints
from monitor.store.checkpoints import Checkpoint

SHARED = random.Random(1).randbytes(5000)


def checkpoint(time, version=0, settings="a"):
    return Checkpoint(time, time, settings, f"{time} {version}".encode() + SHARED[time:] + SHARED[:time], version)


def times_stored(db):
    return db.scalars(select(checkpoints.checkpoints.c.time)).all()


def test_each_reads_back_as_saved_through_rewinds_and_thinning(watch_on_each):
    pick, saved, newest = random.Random(2), {}, 0
    with watch_on_each.monitor.store.write() as db:
        for version in range(25):
            after = pick.choice([newest, newest, newest, max(0, newest - pick.randrange(40))])
            times = sorted(pick.sample(range(after + 1, after + 60), pick.randrange(4)))
            new = [checkpoint(time, version) for time in times]
            checkpoints.replace_after(db, 1, "cost", after, new)
            saved = {time: own for time, own in saved.items() if time <= after} | {own.time: own for own in new}
            newest = max(saved, default=0)
            assert max(times_stored(db), default=0) == newest
            for time in pick.sample(times_stored(db), min(2, len(times_stored(db)))):
                assert checkpoints.last_by(db, 1, "cost", time, "a") == saved[time]
        assert 5 < len(times_stored(db)) < len(saved)
        assert db.scalar(select(func.sum(func.length(checkpoints.checkpoints.c.state)))) < 1.5 * len(SHARED)

        middle = sorted(times_stored(db))[2]
        assert checkpoints.delete_after(db, 1, middle) == {"cost"}
        assert checkpoints.last_by(db, 1, "cost", FOREVER, "a") == saved[middle]


def test_none_depends_on_one_that_was_made_under_other_settings(watch_on_each):
    with watch_on_each.monitor.store.write() as db:
        checkpoints.replace_after(db, 1, "cost", 0, [checkpoint(10), checkpoint(90)])
        checkpoints.replace_after(db, 1, "cost", 90, [checkpoint(100, settings="b")])
        checkpoints.delete_under_other_settings(db, ["a"])
        assert checkpoints.last_by(db, 1, "cost", 50, "a") == checkpoint(10)
        assert checkpoints.last_by(db, 1, "cost", FOREVER, "b") is None
