"""A rate's change from one period to the next, like for like, from rollups alone."""

from collections import defaultdict
from collections.abc import Iterable

from judges.rates import Sums
from monitor.core.dimensions import is_metadata
from monitor.metrics.comparison import SUBJECTS
from monitor.metrics.standardisation import RateDifference, RateSums, mix_shifted, standardised_difference
from monitor.metrics.totals import Totals
from monitor.store.segments import Segment


class PeriodChange:
    """Compares two periods of a stream within the tags and topics, languages or metadata values whose mix moved.

    Rollups do not cross dimensions. If several moved, each is tried alone, and the one that matters most is used.
    """

    def __init__(self, stream: Segment, own_segments: Iterable[Segment], before: Totals, after: Totals) -> None:
        by_dimension = defaultdict(list)
        for segment in own_segments:
            if segment.dimension in (*SUBJECTS, "language") or is_metadata(segment.dimension):
                by_dimension["tag" if segment.dimension in SUBJECTS else segment.dimension].append(segment.pk)
        self._whole = [totals.of(stream.pk) for totals in (before, after)]
        self._shifted = [
            [{pk: totals.of(pk) for pk in pks} for totals in (before, after)]
            for pks in by_dimension.values()
            if mix_shifted(*(_sizes(totals, stream.pk, pks) for totals in (before, after)))
        ]

    @property
    def mix_shifted(self) -> bool:
        """Whether the mix of traffic differs between the periods."""
        return bool(self._shifted)

    def of(self, read: RateSums) -> RateDifference | None:
        """Return one rate's change, or None if the periods have too little in common."""
        whole = [read(columns) for columns in self._whole]
        raw = standardised_difference({0: whole[0]}, {0: whole[1]})
        adjusted = []
        for sides in self._shifted:
            old, new = ({pk: read(columns) for pk, columns in side.items()} for side in sides)
            difference = standardised_difference(_with_rest(old, whole[0]), _with_rest(new, whole[1]))
            if raw is None or difference is None:
                return None
            adjusted.append((abs(difference.value - raw.value), difference))
        return max(adjusted, key=lambda pair: pair[0])[1] if adjusted else raw


def _sizes(totals: Totals, stream: int, pks: list[int]) -> dict[int, float]:
    sizes = {pk: totals.at(pk, "turns") for pk in pks}
    return sizes | {0: max(0, totals.at(stream, "turns") - sum(sizes.values()))}


def _with_rest(strata: dict[int, Sums], whole: Sums) -> dict[int, Sums]:
    """Add a stratum for the turns that have no value of the dimension."""
    n, w, wy, ww = (getattr(whole, x) - sum(getattr(s, x) for s in strata.values()) for x in ("n", "w", "wy", "ww"))
    return strata | ({0: Sums(n, w, max(0, wy), ww)} if min(n, w, ww) >= 0.5 else {})
