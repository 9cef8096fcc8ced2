import pytest

from judges.rates import Sums, mean_of
from tests.support.sampled_scores import ScoredDay, simulate


def sums_of(scores):
    return Sums(*[len(scores)] * 2, sum(scores), *[len(scores)] * 2, sum(scores), sum(x * x for x in scores))


def test_means_and_own_rates_are_unbiased_under_flagged_sampling_and_their_intervals_hold():
    for coverage, bias, error in simulate(ScoredDay(correlation=0.25), 5000, 600).values():
        assert coverage >= 0.93 and abs(bias) < 3.5 * error


def test_without_a_scale_the_interval_is_students():
    mean = mean_of(sums_of([2, 4, 4, 6, 9]))
    assert [mean.value, mean.low, mean.high] == pytest.approx([5, 5 - 3.285, 5 + 3.285], abs=0.01)
    assert mean_of(sums_of([3])).high == float("inf")


def test_a_few_perfect_scores_prove_little():
    assert mean_of(sums_of([5] * 5), (1, 5)).low < 4 < mean_of(sums_of([5] * 50), (1, 5)).low < 5
