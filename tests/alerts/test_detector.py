"""A few runs of each scenario. `tests/benchmarks/alerts.py` runs hundreds."""

import random
from functools import partial
from statistics import median

import pytest
from pydantic import TypeAdapter

from monitor.alerts.detection.detector import DetectorState
from monitor.alerts.detection.observations import ObservedTurn
from monitor.alerts.detection.session_weights import SESSIONS_PER_GENERATION, SessionWeighter
from tests.support import simulated_verdicts as simulated
from tests.support.simulated_verdicts import YOUNG, Stream, Traffic, alarms, detector_for, first_alarm

SEEDS = range(5)


def first_alarms(scenario):
    return [first_alarm(scenario(seed)) for seed in SEEDS]


@pytest.mark.parametrize(
    ("scenario", "within", "suspect"),
    [
        (simulated.overall_drop, 200, None),
        (simulated.drop_in_a_small_tag, 600, "tag=tag3"),
        (partial(simulated.bad_release, count=2000), 700, "release=v2"),
        (simulated.unmarked_drop, 1000, None),
        (simulated.new_tag, 500, "tag=tag8"),
        (simulated.new_arm, 400, "metadata.arm=new"),
        (simulated.both_tags_fall_while_the_mix_improves, 500, None),
    ],
)
def test_a_drop_is_caught_named_and_keeps_firing(scenario, within, suspect):
    found = [alarm for alarm in first_alarms(scenario) if alarm]
    assert median(alarm.delay for alarm in found) <= within
    assert sum(alarm.is_firing and suspect in (None, alarm.suspect) for alarm in found) >= len(SEEDS) - 1


@pytest.mark.parametrize(
    "scenario",
    [
        partial(simulated.shifted_mix, history=YOUNG, share=0.7, release="v2"),
        partial(simulated.weaker_plan, share_after=0.7),
        simulated.one_user_fails,
    ],
)
def test_what_is_no_drop_seldom_fires(scenario):
    assert sum(map(bool, first_alarms(scenario))) <= 1


@pytest.mark.parametrize("traffic", [Traffic(daily_releases=True), Traffic(session_length=5, correlation=0.26)])
def test_false_alarms_keep_to_the_budget(traffic):
    assert len(alarms(Stream(1).add(traffic.per_month, traffic))) <= 2


def test_a_checkpoint_at_any_point_changes_nothing():
    stream, codec, pick = simulated.bad_release(3, after=0.2, count=400), TypeAdapter(DetectorState), random.Random(1)
    seen = stream.add(1500, simulated.flat(0.02, release="v3")).observations
    whole, state, closed, done = detector_for(stream), DetectorState(), [], 0
    whole.observe(seen)
    while done < len(seen):
        detector, step = detector_for(stream, state=state), pick.randrange(1, 200)
        detector.observe(seen[done : done + step])
        state, closed, done = (
            codec.validate_json(codec.dump_json(detector.state)),
            closed + detector.closed,
            done + step,
        )
    assert [incident.resolution for incident in closed] == ["recovered"]
    assert (closed, state) == (whole.closed, whole.state)


@pytest.mark.parametrize("concurrent", [100, 20_000])
def test_a_session_weighs_the_same_however_many_are_open(concurrent):
    weighter = SessionWeighter()
    turns = (ObservedTurn(i, "", i % concurrent, None, "") for i in range(5 * concurrent))
    assert sum(map(weighter.weigh, turns)) / concurrent == pytest.approx(1.76, abs=0.25)
    assert len(weighter.sessions) <= SESSIONS_PER_GENERATION
