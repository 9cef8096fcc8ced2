"""What a trial shows: agreement before and after, the turns that flipped, and what the holdout can still prove."""

from collections import Counter
from collections.abc import Sequence
from math import comb
from typing import Literal

from pydantic import BaseModel

from judges.calibration import Confusion
from monitor.store import Connection, judge_trials, turns
from monitor.store.judge_trials import TrialTurn
from monitor.store.saved_judges import JudgeDraft

DECIDED = ("pass", "fail")
SIGNIFICANCE = 0.05
# Whoever keeps the best of many tries fits the wording to the held-out labels, without ever seeing one.
WORN_OUT_AFTER = 10
MOST_CAUSES = 3

GainFinding = Literal["better", "worse", "unclear"]


class TrialAgreement(BaseModel):
    """The share of labels that a version agrees with, and its 95% interval."""

    value: float
    low: float
    high: float


class TrialGroup(BaseModel):
    """Both versions on the same labelled turns: those that both decided."""

    labels: int
    old: TrialAgreement | None
    new: TrialAgreement | None


class TriedTurn(BaseModel):
    """A turn outside the holdout, with its label and each version's verdict."""

    turn_id: str
    project: str
    label: str
    old: str | None
    new: str
    reason: str

    @property
    def is_wrong(self) -> bool:
        """Whether the draft decided against the label."""
        return self.new in DECIDED and self.new != self.label


class HoldoutGain(BaseModel):
    """The held-out turns on which the versions differ, and whether the balance is beyond chance."""

    fixed: int
    broken: int
    p_value: float
    finding: GainFinding


class TrialResult(BaseModel):
    """A trial so far. Its figures are left out until it has ended, so that no single held-out verdict shows."""

    turns: int
    done: int
    all: TrialGroup | None = None
    listed: TrialGroup | None = None
    held_out: TrialGroup | None = None
    gain: HoldoutGain | None = None
    holdout_tries: int = 0
    is_worn_out: bool = False
    flipped: list[TriedTurn] = []
    still_wrong: list[TriedTurn] = []
    skipped: int = 0
    not_compared: int = 0
    """Turns that only the draft decided."""
    errors: dict[str, int] = {}
    """The number of `error` verdicts by cause."""


def sign_test(fixed: int, broken: int) -> float:
    """Return the two-sided p-value of McNemar's exact test: the chance of so uneven a split between equal versions."""
    total = fixed + broken
    return min(1.0, 2 * sum(comb(total, k) for k in range(min(fixed, broken) + 1)) / (1 << total))


def trial_result(db: Connection, draft: JudgeDraft) -> TrialResult | None:
    """Return the draft's trial, or None if it was never tried."""
    if not (rows := judge_trials.of_draft(db, draft.id)):
        return None
    done = sum(not row.is_pending for row in rows)
    if done < len(rows):
        return TrialResult(turns=len(rows), done=done)
    decided = [row for row in rows if row.new in DECIDED]
    # With nothing to compare, as for a new judge or one that skipped every turn, the draft's figures stand alone.
    paired = [row for row in decided if row.old in DECIDED]
    scored = paired or decided
    held_out = [row for row in scored if row.is_held_out]
    tries = judge_trials.count_tries(db, draft, [row.turn for row in held_out]) if held_out else 0
    visible = [row for row in rows if not row.is_held_out]
    flipped = [row for row in visible if row.old not in (None, row.new) and "error" not in (row.old, row.new)]
    wrong = [row for row in visible if row.new in DECIDED and row.new != row.label and row not in flipped]
    return TrialResult(
        turns=len(rows),
        done=done,
        all=_group(scored),
        listed=_group([row for row in scored if not row.is_held_out]),
        held_out=_group(held_out),
        gain=_gain(held_out, is_worn_out=tries > WORN_OUT_AFTER) if paired and held_out else None,
        holdout_tries=tries,
        is_worn_out=tries > WORN_OUT_AFTER,
        flipped=_records(db, flipped),
        still_wrong=_records(db, wrong),
        skipped=sum(row.new == "skipped" for row in rows),
        not_compared=len(decided) - len(scored),
        errors=_error_causes(rows),
    )


def _error_causes(rows: Sequence[TrialTurn]) -> dict[str, int]:
    causes = Counter(row.reason for row in rows if row.new == "error")
    commonest = dict(causes.most_common(MOST_CAUSES))
    others = causes.total() - sum(commonest.values())
    return commonest | ({"other causes": others} if others else {})


def _group(rows: Sequence[TrialTurn]) -> TrialGroup:
    def agreement(given: Sequence[tuple[str, str | None]]) -> TrialAgreement | None:
        rate = Confusion.of((label == "pass", x == "pass") for label, x in given if x in DECIDED).agreement
        return TrialAgreement(value=rate.value, low=rate.low, high=rate.high) if rate else None

    old, new = agreement([(row.label, row.old) for row in rows]), agreement([(row.label, row.new) for row in rows])
    return TrialGroup(labels=len(rows), old=old, new=new)


def _gain(held_out: Sequence[TrialTurn], *, is_worn_out: bool) -> HoldoutGain:
    fixed = sum(row.new == row.label != row.old for row in held_out)
    broken = sum(row.old == row.label != row.new for row in held_out)
    p_value = sign_test(fixed, broken)
    finding: GainFinding = "better" if fixed > broken else "worse"
    # Repeated tries can only flatter a draft, so a worn-out holdout may still show that one is worse.
    if p_value >= SIGNIFICANCE or (is_worn_out and finding == "better"):
        finding = "unclear"
    return HoldoutGain(fixed=fixed, broken=broken, p_value=p_value, finding=finding)


def _records(db: Connection, rows: Sequence[TrialTurn]) -> list[TriedTurn]:
    heads = turns.summaries(db, [row.turn for row in rows])
    return [
        TriedTurn(turn_id=head.id, project=head.project, label=row.label, old=row.old, new=row.new, reason=row.reason)
        for row in rows
        for head in [heads[row.turn]]
    ]
