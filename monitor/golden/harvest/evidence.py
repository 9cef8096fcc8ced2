"""Weighs the evidence that a turn failed, and names the way in which it failed."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from judges import Turn

OVERALL = "overall"
LABEL_WEIGHT, JUDGE_WEIGHT, SIGNAL_WEIGHT = 8.0, 3.0, 1.0
SIGNAL_WEIGHTS = {"thumbs_down": 2.0, "error": 1.5, "abandonment": 0.5}
ERROR_PREFIX = re.compile(r"^\s*(?:error|ошибка|помилка)\s*:\s*", re.IGNORECASE)
STATUS_OR_VARIABLE = re.compile(
    r"((?:^|(?i:http|status|code|error)\W{1,3})[45]\d\d\b|\b[45]\d\d(?= [A-Z][a-z]))"
    r"|<[A-Z][A-Z_]*_[0-9a-f]+>|https?://\S+|(?<![\w-])(?=[\w-]*\d)[\w-]+(?:[.:,]\d\w*)*"
)
LONGEST_CAUSE = 100


@dataclass(frozen=True, slots=True)
class Evidence:
    """The verdicts, signals and labels that say that a turn failed."""

    judges: Mapping[str, str] = field(default_factory=dict)
    """Reasons, by the judge that failed the turn."""
    signals: Mapping[str, str] = field(default_factory=dict)
    labels: Mapping[str, str] = field(default_factory=dict)
    """Notes, by the criterion on which a person failed the turn."""
    category: str | None = None

    @property
    def weight(self) -> float:
        """How strong the evidence is. Zero for a turn that went well."""
        signals = sum(SIGNAL_WEIGHTS.get(name, SIGNAL_WEIGHT) for name in self.signals)
        return LABEL_WEIGHT * bool(self.labels) + JUDGE_WEIGHT * min(len(self.judges), 2) + min(signals, 2.5)

    @property
    def shows_error(self) -> bool:
        """Whether an error in the turn counts against it. It does not if a person overruled the judges."""
        return "error" in self.signals or bool(self.criteria)

    @property
    def criteria(self) -> tuple[str, ...]:
        """The names of the judges that the turn failed, by their own verdict or a person's."""
        return tuple(sorted({*self.judges, *self.labels} - {OVERALL}))


def cause_of(turn: Turn) -> str | None:
    """Return the turn's first error, without the ids, dates and amounts that differ from one user to the next.

    It is part of a case's id and of the `.seen` file, so a change here makes known cases look new.
    """
    if not turn.failures:
        return None
    step, separator, message = turn.failures[0][:500].partition("\n")[0].partition(": ")
    text = f"{step}{separator}{ERROR_PREFIX.sub('', message)}"
    kept = step if separator and " " not in step else ""
    masked = STATUS_OR_VARIABLE.sub(lambda found: found[1] or "#", text.removeprefix(kept))
    return " ".join(f"{kept}{masked}".split())[:LONGEST_CAUSE]


def failure_of(turn: Turn, evidence: Evidence) -> str:
    """Return what failed: the error or the judge. Empty if only users' reactions or an overall label tell of it."""
    return (evidence.shows_error and cause_of(turn)) or next(iter(evidence.criteria), "")


def ungrouped_category(turn: Turn, evidence: Evidence) -> str:
    """Return a category for a turn that is in no failure mode: its error, or its tag with what failed."""
    failure = failure_of(turn, evidence)
    if failure and failure not in evidence.criteria:
        return failure
    strongest = max(sorted(evidence.signals), key=lambda name: SIGNAL_WEIGHTS.get(name, SIGNAL_WEIGHT), default=None)
    name = (failure and f"failed {failure}") or strongest or ("labelled" if evidence.labels else "typical")
    about = min(turn.tags, default=None if evidence.weight else turn.topic)
    return f"{about}: {name}" if about else name
