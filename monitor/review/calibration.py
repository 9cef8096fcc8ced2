"""A judge against its labels."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, dataclass
from hashlib import blake2b
from typing import Any

from judges import Example, Judge
from judges.calibration import Confusion
from monitor.config.section import suggest
from monitor.core.clock import DAY, iso
from monitor.core.errors import InputError
from monitor.evaluation.registry import register_judges
from monitor.review.length_bias import length_bias
from monitor.runtime.context import Monitor
from monitor.store import Connection, labels, segments, turns, verdicts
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


@dataclass(frozen=True, slots=True)
class Pair:
    """A labelled turn, and what the judge said about it."""

    head: TurnSummary
    label: Label
    verdict: StoredVerdict | None

    @property
    def is_decided(self) -> bool:
        return self.verdict is not None and self.verdict.status in ("pass", "fail")


def current_series(monitor: Monitor, judge: str) -> Series:
    """The configured version of a judge, or the last one of a judge that is configured no more."""
    registry = register_judges(monitor)
    with monitor.store.read() as db:
        known = verdicts.all_series(db).values()
    versions = [series for series in known if series.judge == judge]
    if not versions:
        raise InputError(f"unknown judge '{judge}'. {suggest(judge, sorted({series.judge for series in known}))}")
    return max(
        versions, key=lambda series: (series.pk in registry.checks or series.pk in registry.model_judges, series.pk)
    )


def pairs_of(db: Connection, series: Series, scope: Scope) -> list[Pair]:
    """The judge's own labels or, if it has none, the overall ones."""
    known = segments.read(db, scope.projects)
    found = [x for x in labels.between(db, scope) if scope.covers(known[x[0].stream])]
    name = series.judge if any(label.judge == series.judge for _, label in found) else OVERALL
    given = labels.drawn_verdicts(db) | labels.extra_verdicts(db)
    return [Pair(head, label, given.get((head.pk, series.pk))) for head, label in found if label.judge == name]


def calibration(db: Connection, series: Series, scope: Scope, now: int, *, brief: bool = False) -> dict[str, Any]:
    """Return the calibration record from stored verdicts, calling no model. A `brief` one lacks the length bias."""
    pairs = pairs_of(db, series, scope)
    examples = examples_among(db, pairs, series.definition)
    record = record_of(series.judge, series.version, pairs, examples, now)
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
    """The turns that the rubric quotes as examples. It has been told their answers."""
    if not definition.get("examples"):
        return set()
    rubric = Judge("", "", examples=tuple(map(Example.model_validate, definition["examples"])))
    return {pk for pk, own in turns.load(db, [pair.head.pk for pair in pairs]).items() if rubric.has_example(own.turn)}


def is_held_out(turn_id: str) -> bool:
    digest = blake2b(turn_id.encode(), digest_size=4, person=b"turnwatch.held").digest()
    return int.from_bytes(digest) / 2**32 < HELD_OUT_SHARE


def record_of(judge: str, version: str, pairs: Sequence[Pair], examples: Collection[int], now: int) -> dict[str, Any]:
    others = [pair for pair in pairs if pair.head.pk not in examples]
    scored = [pair for pair in others if pair.is_decided]
    listed = [pair for pair in scored if not is_held_out(pair.head.id)]
    confusion = _confusion(scored)
    figures = _figures(confusion)
    faults = _faults(figures)
    enough = _shortage(confusion) is None
    return {
        "judge": judge,
        "version": version,
        **figures,
        "confusion": asdict(confusion),
        "fit": not faults if enough else None,
        "warnings": _warnings(pairs, confusion, now) + (faults if enough else []),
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


def _warnings(pairs: Sequence[Pair], confusion: Confusion, now: int) -> list[str]:
    found = [shortage] if (shortage := _shortage(confusion)) else []
    if pairs and pairs[0].label.judge == OVERALL:
        found.append("No label names this judge, so overall labels stand in. They may fail a turn for other reasons.")
    if pairs and now - (newest := max(pair.head.time for pair in pairs)) > OLD_AFTER:
        found.append(f"The labels are old: the newest labelled turn is from {iso(newest)[:10]}. Label recent turns.")
    return found
