from monitor.core.clock import iso
from tests.support.traffic import shop_turns
from tests.support.watch import NOW


def test_a_period_that_splits_hours_is_exact(watch_on_each):
    turns = list(shop_turns(400, lambda *_: 0.2))
    watch_on_each.ingest(turns)
    row = watch_on_each.rate("answered", since=turns[17]["time"], until=turns[333]["time"])
    assert row["n"] == 316
    assert round(row["pass_rate"] * 316) == sum(bool(turn["output"]) for turn in turns[17:333])


def test_sessions_that_fail_together_widen_the_interval(watch):
    for project, session in (("apart", lambda i: i), ("together", lambda i: i // 10)):
        place = {"project": project, "time": iso(NOW), "input": "Hi"}
        watch.ingest([place | {"session_id": session(i), "output": "ok" if i >= 30 else ""} for i in range(100)])
    apart, together = (watch.rate("answered", project=name) for name in ("apart", "together"))
    assert (round(apart["low"], 3), round(apart["high"], 3)) == (0.604, 0.781)
    assert (round(together["low"], 3), round(together["high"], 3)) == (0.397, 0.892)
