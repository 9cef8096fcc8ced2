"""Measures how well a judge agrees with people's labels."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, dataclass
from hashlib import blake2b
from typing import Any

from judges import Example, Judge
from judges.calibration import Confusion
from monitor.config.section import suggest
from monitor.core.clock import DAY, iso
from monitor.core.errors import InputError
from monitor.core.projects import Projects
from monitor.evaluation.registry import register_judges
from monitor.metrics.corrected_rates import overall_labels_count_for
from monitor.review.agreement import agreement_between_people
from monitor.review.length_bias import length_bias
from monitor.runtime.context import Monitor
from monitor.store import Connection, labels, segments, series_history, turns, verdicts
from monitor.store.labels import OVERALL, Label
from monitor.store.scope import Scope
from monitor.store.turns import TurnSummary
from monitor.store.verdicts import Series, StoredVerdict

FIGURES = ("agreement", "kappa", "sensitivity", "specificity")
FEWEST_LABELS = 30
FEWEST_OF_EACH = 10
# Under this, agreement beyond chance is "fair" at best on Landis and Koch's scale.
LOWEST_KAPPA = 0.4
LOWEST_SHARE = 0.6
OLD_AFTER = 90 * DAY
HELD_OUT_SHARE = 0.3
EXACT_RULE = "A code check applies an exact rule, so it needs no labels. Label for it only if you doubt the rule."


@dataclass(frozen=True, slots=True)
class Pair:
    """A labelled turn, and what the judge said about it."""

    head: TurnSummary
    label: Label
    """The one label that stands for the turn."""
    verdict: StoredVerdict | None
    given: tuple[Label, ...] = ()
    """Every person's label."""
    is_stand_in: bool = False
    """The label is an overall one, and may fail the turn for a reason that is none of this judge's business."""

    @property
    def is_decided(self) -> bool:
        """Whether the judge passed or failed the turn."""
        return self.verdict is not None and self.verdict.status in ("pass", "fail")


def current_series(monitor: Monitor, projects: Projects, judge: str) -> Series:
    """Return the configured version of a judge, or the last one of a judge that is configured no more."""
    registry = register_judges(monitor)
    with monitor.store.read() as db:
        known, replaced = verdicts.series_in(db, projects).values(), series_history.replaced(db)
    versions = [series for series in known if series.judge == judge]
    if not versions:
        raise InputError(f"unknown judge '{judge}'. {suggest(judge, sorted({series.judge for series in known}))}")
    running = registry.checks.keys() | registry.model_judges.keys()
    return max(versions, key=lambda series: (series.pk in running, series.pk not in replaced, series.pk))


def pairs_of(db: Connection, series: Series, scope: Scope) -> list[Pair]:
    """Return each labelled turn once, oldest first, with the judge's own label or else an overall one.

    Overall labels that do not answer the judge's question only stand in until it has enough of its own.
    """
    streams = {stream.pk for stream in segments.streams(db, scope.projects) if scope.covers(stream)}
    judged = labels.drawn_verdicts(db) | labels.extra_verdicts(db)
    known = verdicts.series_in(db, scope.projects.narrowed_to(scope.project)).values()
    # A check that applies its rule correctly passes many turns that people fail for other reasons.
    overall_count = series.sampled and overall_labels_count_for(series, known)
    by_judge: dict[str, dict[int, Pair]] = {series.judge: {}, OVERALL: {}}
    for head, given in labels.grouped_between(db, scope):
        if head.stream in streams and (judge := given[0].judge) in by_judge:
            verdict, is_stand_in = judged.get((head.pk, series.pk)), judge == OVERALL and not overall_count
            by_judge[judge][head.pk] = Pair(head, labels.settled(given), verdict, tuple(given), is_stand_in)
    own, overall = by_judge[series.judge], by_judge[OVERALL]
    chosen = own if len(own) >= FEWEST_LABELS and not overall_count else overall | own
    return sorted(chosen.values(), key=lambda pair: (pair.head.time, pair.head.id))


def calibration(db: Connection, series: Series, scope: Scope, now: int, *, brief: bool = False) -> dict[str, Any]:
    """Return the calibration record from stored verdicts, calling no model. A `brief` one lacks the length bias."""
    pairs = pairs_of(db, series, scope)
    examples = examples_among(db, pairs, series.definition)
    record = record_of(series.judge, series.version, pairs, examples, now)
    if not series.sampled and all(pair.is_stand_in for pair in pairs):
        record |= {"needs_labels": False, "warnings": [EXACT_RULE, *_stand_in_warning(record["stand_ins"])]}
    return record if brief else with_length_bias(db, record, pairs, examples)


def with_length_bias(
    db: Connection, record: dict[str, Any], pairs: Sequence[Pair], examples: Collection[int]
) -> dict[str, Any]:
    """Return a calibration record with its `length_bias`."""
    decided = {
        pair.head.pk: (pair.label.label == "pass", pair.verdict.status == "pass")
        for pair in pairs
        if pair.verdict and pair.is_decided and pair.head.pk not in examples
    }
    return record | {"length_bias": length_bias(db, decided)}


def examples_among(db: Connection, pairs: Sequence[Pair], definition: Mapping[str, Any]) -> set[int]:
    """Return the pks of the turns that the rubric quotes as examples. They are not scored: it knows their answers."""
    if not definition.get("examples"):
        return {pair.head.pk for pair in pairs}.intersection(definition.get("example_turns", ()))
    rubric = Judge("", "", examples=tuple(map(Example.model_validate, definition["examples"])))
    return {pk for pk, own in turns.load(db, [pair.head.pk for pair in pairs]).items() if rubric.has_example(own.turn)}


def is_held_out(turn_id: str) -> bool:
    """Return whether a turn's label is only scored, and never listed or shown to a model that rewords the judge."""
    digest = blake2b(turn_id.encode(), digest_size=4, person=b"turnwatch.held").digest()
    return int.from_bytes(digest) / 2**32 < HELD_OUT_SHARE


def record_of(judge: str, version: str, pairs: Sequence[Pair], examples: Collection[int], now: int) -> dict[str, Any]:
    """Return the calibration record of these pairs, leaving out the turns whose pks are in `examples`."""
    others = [pair for pair in pairs if pair.head.pk not in examples]
    scored = [pair for pair in others if pair.is_decided]
    listed = [pair for pair in scored if not is_held_out(pair.head.id)]
    confusion = _confusion(scored)
    deciding = _confusion([pair for pair in scored if not pair.is_stand_in])
    faults, shortage = _faults(_figures(deciding)), _shortage(deciding)
    stand_ins = confusion.labels - deciding.labels
    return {
        "judge": judge,
        "version": version,
        **_figures(confusion),
        "confusion": asdict(confusion),
        "fit": None if shortage else not faults,
        "warnings": [*([shortage] if shortage else faults), *_stand_in_warning(stand_ins), *_age_warning(pairs, now)],
        "between_people": agreement_between_people(pair.given for pair in pairs),
        "disputed": sum(labels.is_disputed(pair.given) for pair in pairs),
        "needs_labels": True,
        "stand_ins": stand_ins,
        "listed": _figures(_confusion(listed)),
        "held_out": _figures(_confusion([pair for pair in scored if is_held_out(pair.head.id)])),
        "unscored": {
            "examples": len(pairs) - len(others),
            "unjudged": sum(pair.verdict is None for pair in others),
            "skipped": sum(pair.verdict is not None and pair.verdict.status == "skipped" for pair in others),
            "errors": sum(pair.verdict is not None and pair.verdict.status == "error" for pair in others),
        },
        "disagreements": [
            {"turn_id": pair.head.id, "project": pair.head.project, "label": pair.label.label}
            | {"verdict": pair.verdict.status, "reason": pair.verdict.reason, "note": pair.label.note}
            for pair in listed
            if pair.verdict and pair.verdict.status != pair.label.label
        ],
    }


def _confusion(scored: Sequence[Pair]) -> Confusion:
    return Confusion.of((x.label.label == "pass", x.verdict.status == "pass") for x in scored if x.verdict)


def _figures(confusion: Confusion) -> dict[str, Any]:
    rates = {name: getattr(confusion, name) for name in FIGURES}
    return {
        "labels": confusion.labels,
        **{name: rate and round(rate.value, 6) for name, rate in rates.items()},
        "intervals": {name: rate and [round(rate.low, 6), round(rate.high, 6)] for name, rate in rates.items()},
    }


def _faults(figures: Mapping[str, Any]) -> list[str]:
    limits = (
        ("kappa", LOWEST_KAPPA, "it agrees with people little more than chance would"),
        ("specificity", LOWEST_SHARE, "it misses many of the failures that people see"),
        ("sensitivity", LOWEST_SHARE, "it fails many turns that people pass"),
    )
    return [
        f"Not fit for use: {meaning} ({name} {figures[name]:.2f}, under {lowest})."
        for name, lowest, meaning in limits
        if figures[name] is not None and figures[name] < lowest
    ]


def _shortage(confusion: Confusion) -> str | None:
    passes, failures = confusion.both_pass + confusion.false_alarms, confusion.both_fail + confusion.missed
    if confusion.labels >= FEWEST_LABELS and min(passes, failures) >= FEWEST_OF_EACH:
        return None
    return (
        f"Too few labels to tell whether the judge is fit: {passes} pass and {failures} fail. "
        f"It takes {FEWEST_LABELS}, with at least {FEWEST_OF_EACH} of each."
    )


def _stand_in_warning(count: int) -> list[str]:
    warning = (
        f"The figures include {count:,} overall label{'s' * (count > 1)}, as a rough guide until {FEWEST_LABELS} "
        "labels name this judge. An overall label may fail a turn for a reason that this judge does not look at, so "
        "it never decides whether the judge is fit."
    )
    return [warning] if count else []


def _age_warning(pairs: Sequence[Pair], now: int) -> list[str]:
    if pairs and now - (newest := max(pair.head.time for pair in pairs)) > OLD_AFTER:
        return [f"The labels are old: the newest labelled turn is from {iso(newest)[:10]}. Label recent turns."]
    return []
