import pytest
from hypothesis import given
from hypothesis import strategies as st

from judges.rates import Sums, effective_n, rate_of

SESSIONS = st.lists(st.lists(st.tuples(st.floats(1, 1e5), st.booleans()), min_size=1, max_size=5), min_size=1)


def sums(sessions):
    verdicts = [verdict for session in sessions for verdict in session]
    totals = [(sum(w for w, _ in session), sum(w * y for w, y in session)) for session in sessions]
    return Sums(
        len(verdicts),
        *(sum(term(w, y) for w, y in verdicts) for term in (lambda w, y: w, lambda w, y: w * y, lambda w, y: w * w)),
        *(sum(total[a] * total[b] for total in totals) for a, b in ((0, 0), (0, 1), (1, 1))),
    )


def test_equal_weights_give_wilsons_interval():
    rate = rate_of(sums([[(10, n < 81)] for n in range(263)]))
    assert (rate.low, rate.high) == pytest.approx((0.2553, 0.3662), abs=1e-4)


def test_no_verdicts_give_no_rate():
    assert rate_of(Sums()) is None


def test_sessions_that_agree_count_once():
    assert effective_n(sums([[(1, n < 30)] * 5 for n in range(40)])) == pytest.approx(40)


@given(SESSIONS)
def test_the_interval_holds_its_rate_and_never_claims_more_than_the_sample(sessions):
    total = sums(sessions)
    rate = rate_of(total)
    assert 0 <= rate.low <= rate.value <= rate.high <= 1
    assert rate.low < rate.high
    assert effective_n(total) <= total.n * (1 + 1e-9)


@given(SESSIONS)
def test_passes_and_failures_are_treated_alike(sessions):
    rate, opposite = rate_of(sums(sessions)), rate_of(sums([[(w, not y) for w, y in s] for s in sessions]))
    assert (rate.low, rate.high) == pytest.approx((1 - opposite.high, 1 - opposite.low), abs=1e-3)
