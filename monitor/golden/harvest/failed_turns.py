"""Reads turns from the store, each with its conversation and the evidence against it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from judges import Message, Turn
from monitor.core.text.keywords import Words
from monitor.golden.harvest.evidence import OVERALL, Evidence, failure_of, ungrouped_category
from monitor.golden.harvest.groups import Occurrence, case_id
from monitor.golden.harvest.request import needs_context, request_of, wording_of
from monitor.store import Connection, failure_modes, harvest, labels, segments, series_history, signals, turns, verdicts
from monitor.store.failure_modes import WITHHELD_TITLE, FailureMode
from monitor.store.labels import Label
from monitor.store.scope import Scope
from monitor.store.turns import TurnSummary
from monitor.store.verdicts import StoredVerdict

BATCH = 500
MOST_EARLIER_TURNS = 10
ORIGINS = ("person", "model", "error", "check", "judge", "request")
"""Of failure modes, from those whose titles say the most about a fault to those whose titles say the least."""


@dataclass(frozen=True, slots=True)
class HarvestedTurn:
    """A turn that may become a case, with all that is known against it."""

    head: TurnSummary
    turn: Turn
    evidence: Evidence
    passed: tuple[str, ...]
    """The judges that passed it."""
    mode: FailureMode | None
    """The failure mode that describes it best, if it has been grouped."""

    @property
    def category(self) -> str:
        """The title of its failure mode. Until it has one, it is a person's category, or says what failed."""
        if self.mode:
            return self.mode.title
        return self.evidence.category or ungrouped_category(self.turn, self.evidence)

    @property
    def failed_calls(self) -> list[dict[str, Any]]:
        """The tool and arguments of each distinct call that gave an error, unless a person overruled that."""
        calls = (call for call in self.turn.tool_calls if call.error and self.evidence.shows_error)
        distinct = {(call.name, call.arguments_json): call for call in calls}
        return [{"name": call.name, "arguments": call.arguments} for call in distinct.values()]


def streams_in(db: Connection, scope: Scope) -> list[int]:
    """Return the pks of the streams that a scope covers."""
    return [stream.pk for stream in segments.streams(db, scope.projects) if scope.covers(stream)]


def load_turns(db: Connection, heads: Sequence[TurnSummary]) -> Iterator[HarvestedTurn]:
    """Yield the turns in the order given, a batch in memory at a time."""
    names = {pk: series.judge for pk, series in verdicts.all_series(db).items()}
    retired, replaced = series_history.retired_wordings(db), series_history.replaced(db)
    for start in range(0, len(heads), BATCH):
        batch = heads[start : start + BATCH]
        pks = [head.pk for head in batch]
        loaded, modes = _with_conversations(db, batch), failure_modes.of_turns(db, pks)
        judged, flags = verdicts.of_turns(db, pks), signals.of_turns(db, pks)
        labelled = labels.settled_of_turns(db, pks)
        for head in batch:
            # A judge is reworded because it was wrong, so a retired wording's verdict is no evidence. Of the
            # others, that of the version in use stands, and else the latest.
            decided = (v for v in judged[head.pk] if v.status in ("pass", "fail") and v.series not in retired)
            latest = {names[v.series]: v for v in sorted(decided, key=lambda v: v.series not in replaced)}
            passed = tuple(sorted(name for name, verdict in latest.items() if verdict.status == "pass"))
            evidence = _evidence(latest, flags[head.pk], labelled[head.pk])
            yield HarvestedTurn(head, loaded[head.pk], evidence, passed, _best_mode(modes[head.pk], evidence))


def occurrences_of(sources: Iterable[HarvestedTurn]) -> list[Occurrence]:
    """Reduce turns to what grouping and ranking need. They must come oldest first."""
    found = []
    first_wording: dict[tuple[str, str, str, Words], Words] = {}
    for source in sources:
        head, turn, evidence = source.head, source.turn, source.evidence
        failure, wording = failure_of(turn, evidence), wording_of(turn.history, turn.input)
        id_, is_error = case_id(wording, failure), bool(failure) and failure not in evidence.criteria
        if is_error and head.session_id:
            # An error that comes back within a conversation is one problem, whatever the user says in between.
            opening, _ = request_of(turn.history, turn.input)
            wording = first_wording.setdefault((head.project, head.session_id, failure, opening), wording)
        occurrence = Occurrence(
            *(head.pk, head.time, wording, failure, source.category, evidence.weight or 1),
            is_error=is_error,
            has_people_category=bool(evidence.category),
            names_someone="<PERSON_" in turn.input,
            case_id=id_,
            has_check=bool(evidence.criteria or source.failed_calls or turn.expected or not evidence.weight),
            is_ignored=source.mode is not None and source.mode.state == "ignored",
        )
        found.append(occurrence)
    return found


def _best_mode(modes: Sequence[FailureMode], evidence: Evidence) -> FailureMode | None:
    named = [mode for mode in modes if mode.title != WITHHELD_TITLE and evidence.weight]
    return min(named, key=lambda mode: (mode.state == "ignored", ORIGINS.index(mode.origin)), default=None)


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
    """Load turns by pk.

    One that has no history and makes no sense alone gets its session's earlier turns as history.
    """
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
