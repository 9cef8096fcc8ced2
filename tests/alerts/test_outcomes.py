import random

import pytest
from pydantic import ValidationError

from monitor.config import Config
from monitor.core.clock import HOUR, MINUTE, SECOND, iso


def send(watch, count, feedback_of, gap=MINUTE):
    """Sends one-turn sessions that end now."""
    pick, start = random.Random(watch.now), watch.now
    watch.now += count * gap
    times = [start + i * gap for i in range(count)]
    turns = [{"id": f"t{t}", "session_id": f"s{t}", "time": iso(t), "input": "Hi", "output": "Yes"} for t in times]
    watch.ingest([turn | {"feedback": feedback_of(pick)} for turn in turns])
    return times


def yes_or_no(name, rate):
    return lambda pick: [{"name": name, "value": pick.random() < rate}]


def only_yes(name, rate):
    return lambda pick: [{"name": name, "value": 25}] * (pick.random() < rate)


def one_of(name, *values):
    return lambda pick: [{"name": name, "value": pick.choice(values)}]


@pytest.mark.parametrize(
    ("name", "before", "after"),
    [
        ("resolved", yes_or_no("resolved", 0.79), yes_or_no("resolved", 0.31)),
        ("purchase", only_yes("purchase", 0.3), only_yes("purchase", 0.02)),
        ("rating", one_of("rating", 5, 5, 4), one_of("rating", 1, 2, 3)),
    ],
)
def test_an_outcome_that_falls_is_an_alert(open_watch, webhook, name, before, after):
    watch = open_watch(alerts={"channels": [{"webhook": webhook.url}]})
    send(watch, 400, before)
    send(watch, 200, after)
    (alert,) = watch.items("alerts")
    assert (alert["kind"], alert["outcome"], alert["baseline"] > alert["observed"]) == ("outcome", name, True)
    assert webhook.requests[0].json["text"].startswith(f"Firing: {name} fell from")
    assert watch.http.get(f"/alerts/{alert['id']}").is_success


def test_outcomes_that_are_only_late_are_no_drop(watch):
    waiting = []
    for _ in range(5):
        waiting += send(watch, 150, lambda _: [])[::2]
        due = [time for time in waiting if time + 2 * HOUR < watch.now]
        waiting = waiting[len(due) :]
        watch.post("feedback", [{"session_id": f"s{time}", "name": "converted", "value": True} for time in due])
        watch.run()
        assert watch.items("alerts") == []


def test_an_outcome_has_a_floor(open_watch, database_url):
    watch = open_watch(database_url=database_url, alerts={"floors": {"rating": 4}})
    send(watch, 100, one_of("rating", 2, 3), gap=SECOND)
    (alert,) = watch.items("alerts")
    assert (alert["kind"], alert["outcome"], alert["baseline"]) == ("floor", "rating", 4)


def test_a_judges_floor_is_a_share():
    with pytest.raises(ValidationError, match="less than 1"):
        Config.model_validate({"alerts": {"floors": {"answered": 90}}})
