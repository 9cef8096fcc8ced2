"""The pass rate that people would have given, from a judge's rate and labels with a known chance of selection."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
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


@dataclass(frozen=True, slots=True)
class Correction:
    record: dict[str, Any] | None
    """`{pass_rate, low, high, labels}`, or None while the labels do not allow one."""
    labels_needed: int = 0
    why_not: str | None = None


class Corrector:
    """Holds one stream's labels for a period. `hours` are that period's hourly totals."""

    def __init__(self, db: Connection, stream: int, scope: Scope, hours: Sequence[tuple[int, Totals]]) -> None:
        self._hours = hours
        self._picked: dict[tuple[str, int], list[tuple[TurnSummary, Label]]] = defaultdict(list)
        for head, label in labels.between(db, scope):
            if head.stream == stream and (label.random or label.probability):
                for segment in head.segments:
                    self._picked[label.judge, segment].append((head, label))
        self._drawn = labels.drawn_verdicts(db) if self._picked else {}
        self._given = self._drawn | labels.extra_verdicts(db) if self._picked else {}
        self._has_one_judge = len({series.judge for series in verdicts.all_series(db).values()}) == 1

    def of(self, series: Series, segment: int, columns: Mapping[str, float]) -> Correction:
        """`columns` are the segment's totals for the period."""
        # An overall label says nothing about one criterion among several.
        picked = self._picked[series.judge, segment] or (self._picked[OVERALL, segment] if self._has_one_judge else [])
        sums = sums_of(columns, series.pk)
        at_random = [(head, label) for head, label in picked if not label.probability]
        usable = [
            *self._weighted(series, at_random, len(at_random) / columns.get("turns", 1)),
            *self._weighted(series, [(head, label) for head, label in picked if label.probability], 1),
        ]
        if len(usable) < FEWEST_LABELS or not sums.n:
            needed = max(0, FEWEST_LABELS - len(usable))
            why = f"it needs {needed} more labels on turns picked at random"
            if len(picked) >= FEWEST_LABELS and any((head.pk, series.pk) not in self._given for head, _ in picked):
                why = f"the judge has not seen all labelled turns; run `turnwatch calibrate {series.judge}`"
            return Correction(None, needed, why)
        first, last = min(time for time, _ in usable), max(time for time, _ in usable)
        if self._weight_between(series, segment, first, last) < LEAST_COVERAGE * sums.w:
            why = f"the labels cover only {iso(first)[:16]} to {iso(last)[:16]}; narrow the period, or label the rest"
            return Correction(None, FEWEST_LABELS, why)
        rate = corrected_rate(min(1.0, sums.wy / sums.w), effective_n(sums), [item for _, item in usable])
        figures = {"pass_rate": round(rate.value, 6), "low": round(rate.low, 6), "high": round(rate.high, 6)}
        return Correction(figures | {"labels": len(usable)})

    def _weighted(
        self, series: Series, picked: Sequence[tuple[TurnSummary, Label]], chance: float
    ) -> list[tuple[int, Labelled]]:
        """Labels with their turns' times. `chance` stands in where a label has no probability of its own."""
        # Until the judge has seen every labelled turn, a pair also needed the sampler's draw, which favours flags.
        by_draw = series.sampled and any((head.pk, series.pk) not in self._given for head, _ in picked)
        found = []
        for head, label in picked:
            verdict = (self._drawn if by_draw else self._given).get((head.pk, series.pk))
            if verdict and verdict.status in ("pass", "fail"):
                both = (label.probability or chance) * (verdict.probability_on(head) if by_draw else 1)
                found.append((head.time, Labelled(label.label == "pass", verdict.status == "pass", 1 / both)))
        return found

    def _weight_between(self, series: Series, segment: int, first: int, last: int) -> float:
        column = f"judge:{series.pk}:w"
        return sum(totals.at(segment, column) for hour, totals in self._hours if hour_of(first) <= hour <= last)
