"""How often the corrected interval holds the right rate when two imperfect people share the labelling.

`python -m tests.benchmarks.two_reviewers` simulates the picks. With `--queue TRIALS`, the two people work through the
real review queue of a real store, and the interval is the one in the report.

The right rate is the one that these two people would have given, had they shared all turns. Labels cannot show more
than that, so the output also says how often the interval held the rate of a reviewer who never errs.
"""

import argparse
import random
import tempfile
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

from sqlalchemy import delete

from judges.calibration import Labelled, corrected_rate
from monitor.core.actor import Actor
from monitor.core.clock import DAY, MINUTE, iso
from monitor.core.projects import ALL_PROJECTS
from monitor.metrics.corrected_rates import pass_share
from monitor.review.answers import save_answer
from monitor.review.calibration import current_series
from monitor.review.labels import LabelRecord
from monitor.review.queue import ReviewQueue
from monitor.store import labels, review_queue, segments
from monitor.store.labels import Label
from monitor.store.scope import Scope
from tests.support.watch import NOW, Watch

TRIALS, TURNS, LABELS, OVERLAP = 2000, 2000, 100, 0.1
QUEUE_TURNS, QUEUE_LABELS = 600, 80


@dataclass(frozen=True)
class Rater:
    """A judge or a person, with the chances of passing a good turn and a bad one."""

    passes_good: float
    passes_bad: float

    def passes(self, is_good, chance):
        return chance.random() < (self.passes_good if is_good else self.passes_bad)

    def rate(self, good_share):
        return good_share * self.passes_good + (1 - good_share) * self.passes_bad


JUDGE = Rater(0.92, 0.3)
ALIKE = (Rater(0.97, 0.1), Rater(0.97, 0.1))
STRICT_AND_LENIENT = (Rater(0.9, 0.05), Rater(0.99, 0.25))


def people_rate(people, good_share):
    return fmean(person.rate(good_share) for person in people)


def summary(intervals, right, flawless):
    """`intervals` holds each trial's rate, low and high."""
    held = [fmean(low <= rate <= high for _, low, high in intervals) for rate in (right, flawless)]
    bias, width = fmean(rate for rate, _, _ in intervals) - right, fmean(high - low for _, low, high in intervals)
    return (
        f"held people's rate in {held[0]:.1%} of {len(intervals):,} trials (a flawless reviewer's in {held[1]:.1%}), "
        f"bias {100 * bias:+.2f} points, {100 * width:.0f} points wide"
    )


def simulated_trial(people, good_share, settle, chance):
    found = []
    for _ in range(LABELS):
        is_good = chance.random() < good_share
        raters = chance.sample(people, 2 if chance.random() < OVERLAP else 1)
        given = [Label(0, "", "pass" if rater.passes(is_good, chance) else "fail", 0, True) for rater in raters]
        if settle and labels.is_disputed(given):
            given.append(Label(0, "", "pass" if is_good else "fail", 1, settles=True))
        found.append(Labelled(pass_share(given), JUDGE.passes(is_good, chance)))
    judge_rate = JUDGE.rate(good_share)
    others_passed = sum(chance.random() < judge_rate for _ in range(TURNS - LABELS))
    rate = corrected_rate((sum(item.judge_passed for item in found) + others_passed) / TURNS, TURNS, found)
    return rate.value, rate.low, rate.high


def simulate():
    for name, people in (("alike", ALIKE), ("strict and lenient", STRICT_AND_LENIENT)):
        for good_share, settle in ((0.8, False), (0.8, True), (0.97, False)):
            chance = random.Random(0)
            intervals = [simulated_trial(people, good_share, settle, chance) for _ in range(TRIALS)]
            result = summary(intervals, people_rate(people, good_share), good_share)
            print(f"{name}, {1 - good_share:.0%} bad turns{', settled' * settle}: {result}", flush=True)


def queue_trial(watch, is_good, trial):
    monitor, chance, scope = watch.monitor, random.Random(trial), Scope(ALL_PROJECTS)
    series = current_series(monitor, ALL_PROJECTS, "right")
    with monitor.store.write() as db:
        db.execute(delete(labels.labels))
        db.execute(delete(review_queue.review_assignments))
        (stream,) = segments.streams(db, ALL_PROJECTS)
    for _ in range(QUEUE_LABELS):
        which = chance.randrange(2)
        person = f"{'ab'[which]}{trial}"  # The queue seeds its draws with the name.
        with monitor.store.read() as db:
            labelled = labels.grouped_between(db, scope)
        pick = ReviewQueue(monitor, stream.pk, scope, series, person, labelled).take()
        with monitor.store.read() as db:
            _, turn_id = labels.places_of(db, [pick.turn])[pick.turn]
        label = STRICT_AND_LENIENT[which].passes(is_good[turn_id], chance)
        record = LabelRecord(turn_id=turn_id, judge="right", label=label)
        save_answer(monitor, Actor("account", person), record, pick, is_edit=False)
    corrected = watch.rate("right")["corrected"]
    return corrected and (corrected["pass_rate"], corrected["low"], corrected["high"])


def through_the_queue(trials):
    chance = random.Random(0)
    is_good = {f"t{n}": chance.random() < 0.8 for n in range(QUEUE_TURNS)}
    turns = [
        {"id": id_, "time": iso(NOW - DAY + n * MINUTE), "input": "Hi"}
        | {"output": "OK" if JUDGE.passes(good, chance) else "WRONG"}
        for n, (id_, good) in enumerate(is_good.items())
    ]
    check = {"name": "right", "check": "must_not_include", "phrases": ["WRONG"]}
    with tempfile.TemporaryDirectory() as folder, closing(Watch(Path(folder), judges=[check])) as watch:
        watch.ingest(turns)
        good_share, intervals = fmean(is_good.values()), []
        for trial in range(1, trials + 1):
            intervals += filter(None, [queue_trial(watch, is_good, trial)])
            if trial % 25 == 0 or trial == trials:
                result = summary(intervals, people_rate(STRICT_AND_LENIENT, good_share), good_share)
                print(f"{result}; no interval in {trial - len(intervals)}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--queue", type=int, metavar="TRIALS")
    if queue_trials := parser.parse_args().queue:
        through_the_queue(queue_trials)
    else:
        simulate()
