"""A few runs of each scenario. `tests/benchmarks/alerts.py` runs hundreds."""

from statistics import median

import pytest

from tests.support import simulated_verdicts as simulated
from tests.support.simulated_verdicts import Stream, Traffic, first_alarm, incidents

SEEDS = range(15)


def alarms(scenario):
    return [first_alarm(incidents, scenario(seed)) for seed in SEEDS]


def test_a_drop_everywhere_is_caught_soon():
    assert median(delay for delay, _ in alarms(simulated.overall_drop)) <= 160


def test_a_drop_in_a_small_tag_is_caught_and_named():
    found = alarms(simulated.drop_in_a_small_tag)
    assert median(delay for delay, _ in found) <= 500
    assert sum(suspect == f"tag=tag{simulated.SMALL_TAG}" for _, suspect in found) >= 12


@pytest.mark.parametrize("scenario", [simulated.shifted_mix, simulated.one_user_fails])
def test_what_is_no_drop_seldom_fires(scenario):
    assert sum(map(bool, alarms(scenario))) <= 2


@pytest.mark.parametrize("traffic", [Traffic(), Traffic(wobble=0.01), Traffic(session_length=5, correlation=0.26)])
def test_false_alarms_keep_to_the_budget(traffic):
    assert len(incidents(Stream(1).add(4 * traffic.per_month, traffic))) <= 4
