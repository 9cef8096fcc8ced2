"""Reads what went wrong in turns: their errors, failed verdicts, people's labels, users' comments and signals."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from judges import Turn
from monitor.failures.grouping.fingerprints import Fingerprint, fingerprint_of
from monitor.store import Connection, feedback, labels, series_history, signals, turns, verdicts
from monitor.store.failure_modes import Origin
from monitor.store.failures import BY_PEOPLE, EVERY_TURN
from monitor.store.labels import OVERALL, Label
from monitor.store.turns import TurnSummary
from monitor.store.verdicts import Series, StoredVerdict

MOST_ERRORS = 3
SYMPTOMS_OF_AN_ERROR = frozenset(
    {"no_step_failed", "no_tool_error", "answered", "no_refusal", "no_tool_loop", "max_latency", "max_steps"}
)
"""When a turn has an error, these checks fail because of it, and fixing the error fixes them."""


@dataclass(frozen=True, slots=True)
class Finding:
    """One thing that went wrong in a turn, and how it is to be grouped."""

    source: str
    series: int
    origin: Origin
    """`model` and `request` say who groups it. With any other, its `fingerprint` does."""
    fingerprint: Fingerprint | None = None
    reason: str = ""
    failure_phrase: str = ""
    """For a failed check, its words in a title. Its name, such as `not_cut_off`, says the opposite."""


@dataclass(frozen=True, slots=True)
class TurnEvidence:
    """A turn, with all that speaks against it. A verdict that a person overruled is left out."""

    head: TurnSummary
    turn: Turn
    failed: list[tuple[Series, str]] = field(default_factory=list)
    """The judges that failed it, each with its reason."""
    pending: frozenset[str] = frozenset()
    """The judges that have yet to read it."""
    failing_labels: list[Label] = field(default_factory=list)
    signals: frozenset[str] = frozenset()
    comment: str = ""
    has_error: bool = False
    is_cleared: bool = False
    """A person passed it as a whole."""

    @property
    def note(self) -> str:
        """What people wrote when they failed it."""
        return " ".join(label.note for label in self.failing_labels if label.note)


def read_evidence(db: Connection, pks: Collection[int]) -> dict[int, TurnEvidence]:
    """Return the evidence against those of the turns that exist and still have their text."""
    stored = {pk: item for pk, item in turns.load(db, pks).items() if not item.head.expired}
    series, judged = verdicts.all_series(db), verdicts.of_turns(db, stored)
    later = series_history.successors(db, series)
    for own in judged.values():
        own.sort(key=lambda verdict: -len(later[verdict.series]))
    raised, labelled = signals.of_turns(db, stored), labels.settled_of_turns(db, stored)
    disliked = {pk: (s.head.project, "turn", s.head.id) for pk, s in stored.items() if "thumbs_down" in raised[pk]}
    given = feedback.about(db, disliked.values())
    comments = {pk: " ".join(x.comment for x in given[subject] if x.comment) for pk, subject in disliked.items()}
    return {
        pk: _evidence(item, series, judged[pk], labelled[pk], frozenset(raised[pk]), comments.get(pk, ""))
        for pk, item in stored.items()
    }


def _evidence(
    stored: turns.StoredTurn,
    series: Mapping[int, Series],
    judged: Sequence[StoredVerdict],
    labelled: Sequence[Label],
    raised: frozenset[str],
    comment: str,
) -> TurnEvidence:
    failing = [label for label in labelled if label.label == "fail"]
    cleared = {label.judge for label in labelled if label.label == "pass"} - {label.judge for label in failing}
    if OVERALL in cleared:
        return TurnEvidence(stored.head, stored.turn, failing_labels=failing, is_cleared=not failing)
    # A judge's versions come in the order of their use, so the last one that decided the turn stands.
    latest = {series[v.series].judge: v for v in judged if v.status in ("pass", "fail")}
    failed = [(series[v.series], v.reason) for name, v in latest.items() if v.status == "fail" and name not in cleared]
    # An error, and the `error` signal, fall with the verdicts that reported them.
    overruled = not failed and any(verdict.status == "fail" for verdict in latest.values())
    pending = frozenset(series[verdict.series].judge for verdict in judged if verdict.status == "pending")
    has_error = bool(stored.turn.failures) and not overruled
    return TurnEvidence(stored.head, stored.turn, failed, pending, failing, raised - {"error"}, comment, has_error)


def findings_of(evidence: TurnEvidence, *, has_model: bool) -> list[Finding]:
    """Return a turn's findings. Weaker evidence, such as a signal, gives one only where nothing else explains it."""
    found = _errors(evidence.turn) if evidence.has_error else []
    categories = {label.judge: label.category for label in evidence.failing_labels if label.category}
    for series, reason in evidence.failed:
        source, category = f"judge:{series.judge}", categories.get(series.judge) or categories.get(OVERALL)
        if evidence.has_error and series.definition.get("check") in SYMPTOMS_OF_AN_ERROR:
            continue
        if category:
            found.append(Finding(source, series.pk, "person", Fingerprint("", category)))
        elif not series.sampled:
            fingerprint = fingerprint_of(series.judge, reason)
            found.append(Finding(source, series.pk, "check", fingerprint, failure_phrase=series.failure_phrase))
        elif has_model:
            found.append(Finding(source, series.pk, "model", reason=reason))
        elif not evidence.has_error:
            # Reasons are prose, which has no fingerprint: grouping it by its words sorts by subject, not by fault.
            found.append(Finding(source, series.pk, "judge", Fingerprint(series.judge, "")))
    for judge, category in categories.items():
        found.append(Finding(f"label:{judge}", BY_PEOPLE, "person", Fingerprint("", category)))
    if found or evidence.pending:
        return found
    if has_model and evidence.note:
        return [Finding("label", BY_PEOPLE, "model")]
    if has_model and evidence.comment:
        return [Finding("comment", EVERY_TURN, "model")]
    if evidence.signals or evidence.failing_labels:
        return [Finding("request", EVERY_TURN if evidence.signals else BY_PEOPLE, "request")]
    return []


def _errors(turn: Turn) -> list[Finding]:
    """Return each tool's error, or else the first other one: the spans around a failed step repeat its error."""
    failed_calls = [call for call in turn.tool_calls if call.error][: 10 * MOST_ERRORS]
    prints = [fingerprint_of(call.name, call.error or "", call.arguments) for call in failed_calls]
    if not prints:
        step = next((step for step in turn.steps if step.error), None)
        prints = [fingerprint_of(step.name, step.error or "") if step else fingerprint_of("", turn.error or "")]
    distinct = list({(own.place, own.words): own for own in prints}.values())[:MOST_ERRORS]
    return [Finding(f"error:{number}", EVERY_TURN, "error", own) for number, own in enumerate(distinct)]
