"""Whether a judge favours longer answers more than people do."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from judges.calibration import length_effect
from monitor.store import Connection, turns

FEWEST_LABELS = 20


def length_bias(db: Connection, decided: Mapping[int, tuple[bool, bool]]) -> dict[str, Any] | None:
    """Return how much more often the judge passes longer answers, or None while the labels are too few to say.

    `decided` maps the pks of labelled turns to whether people passed them and whether the judge did.
    """
    loaded = turns.load(db, decided, brief=True)
    graded = [(*decided[pk], len(own.turn.output)) for pk, own in loaded.items() if own.turn.output]
    if len(graded) < FEWEST_LABELS or (effect := length_effect(graded)) is None:
        return None
    difference, low, high = (round(value, 6) for value in asdict(effect).values())
    finding = "longer" if low > 0 else "shorter" if high < 0 else "unclear"
    return {"finding": finding, "difference": difference, "low": low, "high": high, "labels": len(graded)}


def describe_length_bias(bias: Mapping[str, Any]) -> str:
    """Return the result of `length_bias` in two sentences."""
    finding = f"The judge favours {bias['finding']} answers more than people do."
    if bias["finding"] == "unclear":
        finding = "No preference for length is shown."
    gap = f"{abs(100 * bias['difference']):.0f} points {'more' if bias['difference'] >= 0 else 'less'} often"
    interval = f"95% interval {100 * bias['low']:+.0f} to {100 * bias['high']:+.0f}"
    return f"{finding} Among answers that people graded alike, it passes the longer half {gap} ({interval})."
