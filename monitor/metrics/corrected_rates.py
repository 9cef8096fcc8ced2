"""The pass rate that people would have given, from a judge's rate and labels with a known chance of selection."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from judges.calibration import Labelled, corrected_rate
from judges.rates import effective_n
from monitor.core.clock import hour_of, iso
from monitor.metrics.tally import sums_of
from monitor.metrics.totals import Totals
from monitor.store import Connection, labels, verdicts
from monitor.store.labels import OVERALL, Label
from monitor.store.scope import Scope
from monitor.store.turns import TurnSummary
from monitor.store.verdicts import Series

FEWEST_LABELS = 30
# Thirty labels picked at random span less of the traffic than this three times in 10,000.
LEAST_COVERAGE = 0.7
OVERALL_RUBRIC = "acceptable"


@dataclass(frozen=True, slots=True)
class Correction:
    """A corrected pass rate, or the reason why there is none."""

    record: dict[str, Any] | None
    """`{pass_rate, low, high, labels}`, or None while the labels do not allow one."""
    labels_needed: int = 0
    why_not: str | None = None
    is_wanted: bool = True
    """False for a code check that nobody has labelled for. It applies an exact rule, so pages ask for no labels."""


@dataclass(frozen=True, slots=True)
class RandomlyLabelled:
    """A turn that was picked with a known chance, counted once however many people labelled it."""

    head: TurnSummary
    label: Label
    """The first random label, which says how the turn was picked."""
    pass_share: float


def overall_labels_count_for(series: Series, known: Iterable[Series]) -> bool:
    """Return whether an overall label answers this judge's question, given all `known` judges.

    It does for the only judge, and for the rubric that asks about the whole answer. Otherwise a turn may have been
    failed for a reason that is none of this judge's business.
    """
    return series.judge == OVERALL_RUBRIC or {other.judge for other in known} == {series.judge}


def pass_share(given: Sequence[Label]) -> float:
    """Return a turn's part in people's pass rate: its settlement, or else the share of its random labels that pass.

    Dropping a disputed turn, or letting one side win, would bias the rate. So would a label that someone added
    because the turn caught their eye.
    """
    counted = [settlement] if (settlement := labels.settlement_among(given)) else [x for x in given if x.is_random]
    return sum(label.label == "pass" for label in counted) / len(counted)


class Corrector:
    """Corrects judges' rates by one stream's labels for a period. `hours` are that period's hourly totals."""

    def __init__(self, db: Connection, stream: int, scope: Scope, hours: Sequence[tuple[int, Totals]]) -> None:
        self._hours = hours
        self._picked: dict[tuple[str, int], dict[int, RandomlyLabelled]] = defaultdict(dict)
        for head, given in labels.grouped_between(db, scope):
            if head.stream == stream and (first := next((label for label in given if label.is_random), None)):
                for segment in head.segments:
                    self._picked[first.judge, segment][head.pk] = RandomlyLabelled(head, first, pass_share(given))
        self._drawn = labels.drawn_verdicts(db) if self._picked else {}
        self._given = self._drawn | labels.extra_verdicts(db) if self._picked else {}
        self._known = verdicts.series_in(db, scope.projects.narrowed_to(scope.project)).values()

    def of(self, series: Series, segment: int, columns: Mapping[str, float]) -> Correction:
        """Return one judge's corrected rate in a segment. `columns` are the segment's totals for the period."""
        own, overall = self._picked[series.judge, segment], self._picked[OVERALL, segment]
        takes_overall = overall_labels_count_for(series, self._known)
        picked = list((overall | own if takes_overall else own).values())
        sums = sums_of(columns, series.pk)
        unseen = sum((turn.head.pk, series.pk) not in self._given for turn in picked)
        usable = self._weighted(series, picked, columns.get("turns", 1), has_unseen=unseen > 0)
        if needed := max(0, FEWEST_LABELS - len(usable)):
            why = f"it needs {needed} more label{'s' * (needed > 1)} on turns picked at random"
            if unseen >= needed:
                why = f"the judge has not seen all labelled turns; run `turnwatch calibrate {series.judge}`"
            elif undecided := len(picked) - len(usable):
                why += f"; the judge has given no pass or fail on {undecided} of the {len(picked)} labelled so far"
            elif overall and not takes_overall:
                why += "; overall labels do not count, since they do not answer this judge's question"
            return Correction(None, 0 if unseen >= needed else needed, why, series.sampled or bool(picked))
        if not sums.n:
            return Correction(
                None, 0, "the labels are enough, but the judge has no pass rate in this period to correct"
            )
        first, last = min(time for time, _ in usable), max(time for time, _ in usable)
        if self._weight_between(series, segment, first, last) < LEAST_COVERAGE * sums.w:
            why = f"the labels cover only {iso(first)[:16]} to {iso(last)[:16]}; narrow the period, or label the rest"
            return Correction(None, FEWEST_LABELS, why)
        rate = corrected_rate(min(1.0, sums.wy / sums.w), effective_n(sums), [item for _, item in usable])
        figures = {"pass_rate": round(rate.value, 6), "low": round(rate.low, 6), "high": round(rate.high, 6)}
        return Correction(figures | {"labels": len(usable)})

    def _weighted(
        self, series: Series, picked: Sequence[RandomlyLabelled], turns: float, *, has_unseen: bool
    ) -> list[tuple[int, Labelled]]:
        """Return the labels on turns that the judge passed or failed, with their weights and their turns' times."""
        equal_chance = sum(not turn.label.probability for turn in picked) / turns
        # Until the judge has seen every labelled turn, a pair also needed the sampler's draw, which favours flags.
        by_draw = series.sampled and has_unseen
        found = []
        for turn in picked:
            verdict = (self._drawn if by_draw else self._given).get((turn.head.pk, series.pk))
            if verdict and verdict.status in ("pass", "fail"):
                sampled = verdict.probability_on(turn.head) if by_draw and not turn.label.among_judged else 1
                weight = 1 / ((turn.label.probability or equal_chance) * sampled)
                found.append((turn.head.time, Labelled(turn.pass_share, verdict.status == "pass", weight)))
        return found

    def _weight_between(self, series: Series, segment: int, first: int, last: int) -> float:
        column = f"judge:{series.pk}:w"
        return sum(totals.at(segment, column) for hour, totals in self._hours if hour_of(first) <= hour <= last)
