import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from judges.calibration import Confusion, Labelled, corrected_rate

counts = st.integers(0, 500)


@given(counts, counts, counts, counts)
def test_every_figure_lies_in_its_interval(a, b, c, d):
    confusion = Confusion(a, b, c, d)
    for rate in filter(None, (confusion.agreement, confusion.kappa, confusion.sensitivity, confusion.specificity)):
        assert -1 <= rate.low <= rate.value <= rate.high <= 1


@given(st.floats(0, 1), st.lists(st.builds(Labelled, st.booleans(), st.booleans(), st.floats(1, 1e6)), max_size=50))
def test_a_corrected_rate_is_a_share_within_its_interval(judge_rate, labelled):
    rate = corrected_rate(judge_rate, 1000, labelled)
    assert 0 <= rate.low <= rate.value <= rate.high <= 1


@pytest.mark.parametrize("failures", [0.03, 0.3])
def test_the_corrected_interval_holds_the_true_rate(failures):
    draw, held = random.Random(0), 0
    judge_rate = (1 - failures) * 0.9 + failures * 0.3
    for _ in range(400):
        people = [draw.random() > failures for _ in range(100)]
        labelled = [Labelled(passed, draw.random() < (0.9 if passed else 0.3)) for passed in people]
        rate = corrected_rate(judge_rate, 10_000, labelled)
        held += rate.low <= 1 - failures <= rate.high
    assert held / 400 >= 0.93
