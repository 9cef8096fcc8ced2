"""Compares two values of a dimension, such as two releases, like for like."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

from pydantic import BaseModel

from judges.rates import Sums, effective_n, rate_of
from monitor.config.section import suggest
from monitor.core.clock import HOUR
from monitor.core.dimensions import DEPLOYED, MAX_VALUE_LENGTH, display_order, is_metadata
from monitor.core.errors import InputError
from monitor.metrics import rollups, standardisation, traffic
from monitor.metrics.standardisation import (
    OUTCOME_SUMS,
    RateDifference,
    RateSums,
    mix_shifted,
    outcome_sums,
    overlap_enough,
)
from monitor.metrics.totals import Totals
from monitor.metrics.traffic import Columns
from monitor.signals import SIGNALS
from monitor.store import Connection, comparison_counts, segments, verdicts
from monitor.store.comparison_counts import ColumnsByProfile, SegmentSample
from monitor.store.rollups import last_expired_hour
from monitor.store.scope import Scope, segments_in
from monitor.store.segments import Segment

MOST_COUNTED = 30_000
"""Of a group with more turns or verdicts, a random sample of this size gives the like-for-like difference."""
SUBJECTS = ("tag", "topic")
LARGEST_SAMPLED_SESSION = 20
"""Where a turn's session has more turns than this on average, a sample of whole sessions would say too little."""
MOST_TAGS_SHOWN = 12
Finding = Literal["better", "worse", "unclear"]


class TagSplit(BaseModel):
    """The raw rates within one tag or topic."""

    segment: dict[str, str]
    before: float | None
    after: float | None
    n_before: int
    n_after: int


class Comparison(BaseModel, use_attribute_docstrings=True):
    """One rate in two groups. Exactly one of `judge`, `signal` and `outcome` is set."""

    project: str
    environment: str
    judge: str | None = None
    version: str | None = None
    signal: str | None = None
    outcome: str | None = None
    before: float | None
    after: float | None
    n_before: int
    n_after: int
    difference: float | None
    """After minus before, like for like. It is null if the groups have too little in common."""
    low: float | None
    high: float | None
    finding: Finding
    mix_shifted: bool
    adjusted_for: list[str]
    confounded_with: list[str]
    """Dimensions that changed together with the compared one, so that their effects cannot be told apart."""
    by_tag: list[TagSplit]


@dataclass(frozen=True, slots=True)
class _Stratification:
    known: Mapping[int, Segment]
    dimensions: tuple[str, ...]

    def group(self, counts: ColumnsByProfile) -> dict[frozenset[int], dict[str, float]]:
        found: dict[frozenset[int], dict[str, float]] = defaultdict(lambda: defaultdict(float))
        for profile, columns in counts.items():
            own = [self.known[pk] for pk in profile if pk in self.known]
            unused = "topic" if any(segment.dimension == "tag" for segment in own) else None
            sums = found[frozenset(s.pk for s in own if s.dimension in self.dimensions and s.dimension != unused)]
            for name, amount in columns.items():
                sums[name] += amount
        return found

    def sizes(self, sides: Sequence[ColumnsByProfile]) -> list[dict[frozenset[int], float]]:
        turns = ({profile: {"turns": columns["turns"]} for profile, columns in side.items()} for side in sides)
        return [{stratum: columns["turns"] for stratum, columns in self.group(side).items()} for side in turns]


def compare_values(
    db: Connection, scope: Scope, dimensions: Collection[str], by: str, before: str, after: str
) -> list[Comparison]:
    """Compare two values of the dimension `by` in each stream of the scope that has both.

    `dimensions` are those in use. Raises InputError if no stream has both values.
    """
    if before == after:
        raise InputError(f"give two different values of {by}")
    known = segments_in(db, scope, [by])
    values = {(s.project, s.environment, s.value): s for s in known if s.dimension == by}
    wanted, names = [value[:MAX_VALUE_LENGTH] for value in (before, after)], sorted({key[2] for key in values})
    for value in wanted:
        if value not in names:
            raise InputError(f"no turn has the {by} '{value}'. {suggest(value, names[-50:]) if names else ''}".strip())
    streams = [s for s in known if not s.dimension and all((s.project, s.environment, v) in values for v in wanted)]
    if not streams:
        raise InputError(f"no project and environment has turns with both values of {by}")
    return [
        comparison
        for stream in streams
        for comparison in compare_segments(
            db,
            scope,
            stream,
            [values[stream.project, stream.environment, value] for value in wanted],
            rollups.between(db, stream.pk, scope.since, scope.until),
            dimensions,
        )
    ]


def compare_segments(
    db: Connection, scope: Scope, stream: Segment, pair: Sequence[Segment], totals: Totals, dimensions: Collection[str]
) -> list[Comparison]:
    """Compare two segments of one dimension, given the stream's totals for the scope's period."""
    raw, by = [totals.of(segment.pk) for segment in pair], pair[0].dimension
    judges = [s for s in verdicts.all_series(db).values() if any(f"judge:{s.pk}:n" in columns for columns in raw)]

    # Where retention has deleted turns, it has left the labelled ones, which are no fair sample.
    expired = last_expired_hour(db, stream.pk, scope.since, scope.until)
    since = scope.since if expired is None else min(scope.until, expired + HOUR)
    stored = totals if expired is None else rollups.between(db, stream.pk, since, scope.until)

    def samples(column: str) -> Iterator[SegmentSample]:
        for pk in (segment.pk for segment in pair):
            by_session = stored.at(pk, "turns:session_ww") <= LARGEST_SAMPLED_SESSION * stored.at(pk, "turns")
            share = MOST_COUNTED / max(1, stored.at(pk, column))
            yield SegmentSample(stream.pk, pk, since, scope.until, share, by_session)

    checks = [series.pk for series in judges if not series.sampled]
    sides = [comparison_counts.count_turns(db, sample, checks) for sample in samples("turns")]
    strata, confounded = _stratify(segments.of_stream(db, stream.pk), sides, by, dimensions)
    is_shifted, common = mix_shifted(*strata.sizes(sides)), [strata.group(side) for side in sides]
    # A release holds its prompt and model, so it may take their blame. They must not take the release's.
    is_attributable = not (by in DEPLOYED and "release" in confounded)

    def compare(read: RateSums, grouped: Sequence[Mapping[frozenset[int], Columns]], **name: str) -> Comparison:
        whole = [read(columns) for columns in raw]
        old, new = ({stratum: read(columns) for stratum, columns in side.items()} for side in grouped)
        difference = standardisation.standardised_difference(old, new, [_design_effect(sums) for sums in whole])
        return Comparison(
            project=stream.project,
            environment=stream.environment,
            **name,
            **_raw_figures(whole),
            difference=difference and round(difference.value, 6),
            low=difference and round(difference.low, 6),
            high=difference and round(difference.high, 6),
            finding=_finding(difference if is_attributable else None, more_is_better="signal" not in name),
            mix_shifted=is_shifted,
            adjusted_for=list(strata.dimensions),
            confounded_with=confounded,
            by_tag=_split_by_tag(strata.known, old, new),
        )

    found = []
    for series in judges:
        own = common
        if series.sampled:
            counted = (
                comparison_counts.count_sampled_verdicts(db, s, series.pk) for s in samples(f"judge:{series.pk}:n")
            )
            own = [strata.group(side) for side in counted]
        found.append(compare(standardisation.judge_sums(series.pk), own, judge=series.judge, version=series.version))
    found += [compare(standardisation.signal_sums(name), common, signal=name) for name in SIGNALS]
    reported = [traffic.feedback_of(columns) | traffic.outcomes_of(columns) for columns in raw if columns]
    return found + [
        compare(outcome_sums(name, raw), common, outcome=name)
        for name in OUTCOME_SUMS
        if any(r[name] for r in reported)
    ]


def _stratify(
    known: Mapping[int, Segment], sides: Sequence[ColumnsByProfile], by: str, dimensions: Collection[str]
) -> tuple[_Stratification, list[str]]:
    """The strata to compare within, and the dimensions that differ too much between the groups to be among them.

    Tags or topics, and language, always count. Another dimension counts if its mix differs between the groups.
    """
    present = {known[pk].dimension for side in sides for profile in side for pk in profile if pk in known}
    others = sorted(present.intersection(dimensions) - {by}, key=display_order)
    always = ("language",) if by in SUBJECTS else (*SUBJECTS, "language")
    strata, confounded = _Stratification(known, tuple(name for name in others if name in always)), []
    for name in others:
        if (name in DEPLOYED or is_metadata(name)) and mix_shifted(*_Stratification(known, (name,)).sizes(sides)):
            finer = replace(strata, dimensions=(*strata.dimensions, name))
            if overlap_enough(*finer.sizes(sides)):
                strata = finer
            else:
                confounded.append(name)
    return strata, confounded


def _design_effect(sums: Sums) -> float:
    return sums.w**2 / sums.ww / effective_n(sums) if sums.n else 1


def _finding(difference: RateDifference | None, *, more_is_better: bool) -> Finding:
    if difference is None or not difference.is_clear:
        return "unclear"
    return "better" if (difference.value > 0) == more_is_better else "worse"


def _raw_figures(sides: Sequence[Sums]) -> dict[str, Any]:
    before, after = (rate and round(rate.value, 6) for rate in map(rate_of, sides))
    return {"before": before, "after": after, "n_before": round(sides[0].n), "n_after": round(sides[1].n)}


def _split_by_tag(known: Mapping[int, Segment], *sides: Mapping[frozenset[int], Sums]) -> list[TagSplit]:
    def within(pk: int, side: Mapping[frozenset[int], Sums]) -> Sums:
        rows = [(sums.n, sums.w, sums.wy, sums.ww) for stratum, sums in side.items() if pk in stratum]
        return Sums(*map(sum, zip(*rows, strict=True)))

    tags = {pk for side in sides for stratum in side for pk in stratum if known[pk].dimension in SUBJECTS}
    splits = [TagSplit(segment=known[pk].record, **_raw_figures([within(pk, s) for s in sides])) for pk in sorted(tags)]
    splits.sort(key=lambda split: -split.n_before - split.n_after)
    return [split for split in splits[:MOST_TAGS_SHOWN] if split.n_before or split.n_after]
