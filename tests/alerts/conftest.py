import pytest

from monitor.core.clock import SECOND
from tests.support.traffic import shop_turns


@pytest.fixture
def traffic():
    """Sends turns that end now, in which billing fails at the given rate."""
    seeds = iter(range(1, 1000))

    def send(watch, count, billing_fails=0.03, **fields):
        watch.now += count * SECOND
        turns = shop_turns(
            count,
            lambda _, tag: billing_fails if tag == "billing" else 0.03,
            end=watch.now,
            seed=next(seeds),
            gap=SECOND,
        )
        watch.ingest([turn | fields for turn in turns])

    return send


@pytest.fixture
def break_billing(traffic):
    def run(watch, **fields):
        traffic(watch, 500)
        traffic(watch, 150, 0.8, **fields)
        (alert,) = watch.items("alerts")
        return alert

    return run
