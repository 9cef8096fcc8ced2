"""Reads turns from the store, each with its conversation and the evidence against it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from judges import Message, Turn
from monitor.core.text.keywords import Words
from monitor.golden.harvest.evidence import OVERALL, Evidence, category_of, failure_of
from monitor.golden.harvest.groups import Occurrence
from monitor.golden.harvest.request import needs_context, request_of, wording_of
from monitor.store import Connection, harvest, labels, segments, signals, turns, verdicts
from monitor.store.labels import Label
from monitor.store.scope import Scope
from monitor.store.turns import TurnSummary
from monitor.store.verdicts import StoredVerdict

BATCH = 500
MOST_EARLIER_TURNS = 10


@dataclass(frozen=True, slots=True)
class FailedTurn:
    head: TurnSummary
    turn: Turn
    evidence: Evidence
    passed: tuple[str, ...]
    """The judges that passed it."""


def streams_in(db: Connection, scope: Scope) -> list[int]:
    return [
        pk
        for pk, segment in segments.read(db, scope.projects).items()
        if not segment.dimension and scope.covers(segment)
    ]


def findings_of(db: Connection, heads: Sequence[TurnSummary]) -> Iterator[FailedTurn]:
    names = {pk: series.judge for pk, series in verdicts.all_series(db).items()}
    for start in range(0, len(heads), BATCH):
        batch = heads[start : start + BATCH]
        pks = [head.pk for head in batch]
        loaded = _with_conversations(db, batch)
        judged, flags, labelled = verdicts.of_turns(db, pks), signals.of_turns(db, pks), labels.of_turns(db, pks)
        for head in batch:
            # They come oldest version first, so each judge's latest stands.
            latest = {names[v.series]: v for v in judged[head.pk] if v.status in ("pass", "fail")}
            passed = tuple(sorted(name for name, verdict in latest.items() if verdict.status == "pass"))
            yield FailedTurn(head, loaded[head.pk], _evidence(latest, flags[head.pk], labelled[head.pk]), passed)


def occurrences_of(findings: Iterator[FailedTurn]) -> list[Occurrence]:
    """The findings must come oldest first."""
    found = []
    first_wording: dict[tuple[str, str, str, Words], Words] = {}
    for finding in findings:
        head, turn, evidence = finding.head, finding.turn, finding.evidence
        failure, wording = failure_of(turn, evidence), wording_of(turn.history, turn.input)
        is_error = bool(failure) and failure not in evidence.criteria
        if is_error and head.session_id:
            # An error that comes back within a conversation is one problem, whatever the user says in between.
            opening, _ = request_of(turn.history, turn.input)
            wording = first_wording.setdefault((head.project, head.session_id, failure, opening), wording)
        category, weight = category_of(turn, evidence), evidence.weight or 1
        traits = is_error, bool(evidence.category), "<PERSON_" in turn.input
        found.append(Occurrence(head.pk, head.time, wording, failure, category, weight, *traits))
    return found


def _evidence(judged: Mapping[str, StoredVerdict], flags: Mapping[str, str], labelled: Sequence[Label]) -> Evidence:
    cleared = {label.judge or OVERALL for label in labelled if label.label == "pass"}
    failing = [label for label in labelled if label.label == "fail"]
    notes = {label.judge or OVERALL: label.note or "" for label in failing}
    category = next((label.category for label in failing if label.category), None)
    if OVERALL in cleared:
        return Evidence(labels=notes, category=category)
    failed = {name: verdict.reason for name, verdict in judged.items() if verdict.status == "fail"}
    standing = {name: reason for name, reason in failed.items() if name not in cleared}
    # The `error` signal only repeats what the judges saw, so it falls with them.
    overruled = bool(failed) and not standing
    raised = {name: sign for name, sign in flags.items() if not (overruled and name == "error")}
    return Evidence(standing, raised, notes, category)


def _with_conversations(db: Connection, heads: Sequence[TurnSummary]) -> dict[int, Turn]:
    """Where a turn recorded no history and makes no sense alone, its session's earlier turns supply one."""
    loaded = {pk: stored.turn for pk, stored in turns.load(db, [head.pk for head in heads]).items()}
    bare = [
        head
        for head in heads
        if head.session_id
        and all(message.role != "user" for message in loaded[head.pk].history)
        and needs_context(loaded[head.pk].input)
    ]
    sessions = harvest.of_sessions(db, {head.session_id or "" for head in bare})
    for session in sessions.values():
        session.sort(key=turns.in_order)
    places = {head.pk: place for session in sessions.values() for place, head in enumerate(session)}
    earlier = {
        head.pk: sessions[head.project, head.session_id][max(0, places[head.pk] - MOST_EARLIER_TURNS) : places[head.pk]]
        for head in bare
    }
    said = turns.load(db, {head.pk for before in earlier.values() for head in before})
    for pk, before in earlier.items():
        history = list(loaded[pk].history)
        for turn in (said[head.pk].turn for head in before):
            spoken = (("user", turn.input), ("assistant", turn.output))
            history += [Message(role=role, content=text) for role, text in spoken if text]
        loaded[pk] = loaded[pk].model_copy(update={"history": tuple(history)})
    return loaded
