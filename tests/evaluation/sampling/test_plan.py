import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from monitor.config.judges import SamplingConfig
from monitor.evaluation.sampling.plan import LOWEST_RATE, Stratum, draw_of, fit
from tests.support.sampled_day import DAYS, simulate

SETTINGS = SamplingConfig(rate=0.1, min_per_segment_per_hour=5)
TRAFFIC = {Stratum(False): 800, Stratum(True): 100, Stratum(False, smallest_segment=10): 100}


@pytest.mark.parametrize(
    ("affordable", "rate", "flagged_rate", "floor"),
    [(1000, 0.1, 1, 5), (180, 0.1, 0.5, 5), (120, 0.1, 0.1, 3), (50, 0.05, 0.05, 0), (0, LOWEST_RATE, LOWEST_RATE, 0)],
)
def test_a_budget_lowers_the_flagged_rate_then_the_floor_then_the_base_rate(affordable, rate, flagged_rate, floor):
    plan = fit(SETTINGS, TRAFFIC, affordable)
    assert (plan.rate, plan.flagged_rate, plan.floor) == pytest.approx((rate, flagged_rate, floor))


@given(
    st.dictionaries(st.builds(Stratum, st.booleans(), st.integers(1, 1024)), st.integers(1, 10**6), min_size=1),
    st.floats(0, 1e7),
    st.none() | st.floats(0.001, 1),
)
def test_a_plan_fits_the_budget_and_gives_every_turn_a_chance(traffic, affordable, rate):
    plan, total = fit(SamplingConfig(rate=rate), traffic, affordable), sum(traffic.values())
    assert all(0 < plan.probability(kind) <= 1 for kind in traffic)
    assert plan.drawn(traffic) <= max(affordable, LOWEST_RATE * total) * (1 + 1e-9)
    assert rate or plan.drawn(traffic) >= 0.99 * min(affordable, total)


def test_draws_are_even_over_ids_that_count_up():
    draws = [draw_of(f"{n:032x}") for n in range(20_000)]
    assert np.histogram(draws, 10, (0, 1))[0] == pytest.approx([2000] * 10, abs=150)


@pytest.mark.parametrize("name", DAYS)
def test_the_interval_holds_the_true_rate(name):
    """A short form of tests/benchmarks/sampling_coverage.py."""
    result = simulate(DAYS[name], 4000, runs=100)
    assert result.coverage >= 0.93
    assert abs(result.bias) < 3 * result.bias_error
    assert result.width <= 1.6
