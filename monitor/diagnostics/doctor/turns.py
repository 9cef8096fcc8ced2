"""Previews the latest turns as the current configuration reads them, and names what they lack."""

from collections.abc import Iterator
from textwrap import shorten

from judges import Turn
from monitor.core.part import Part
from monitor.diagnostics.doctor.finding import Finding
from monitor.runtime.context import Monitor
from monitor.store.traces import recent
from monitor.turns.assembly.assemble import Assembled, NoTurn, assemble
from monitor.turns.conventions.content_switches import content_switch

PREVIEWED = 5
SEARCHED = 200
LISTED_ATTRIBUTES = 15
REMEDIES = {
    "input": "no user's message, so nothing can be judged: set ingest.mapping.input",
    "output": "no answer, so nothing can be judged: set ingest.mapping.output",
    "session_id": "no session, so rephrasing and abandonment go unseen: send session.id, or set ingest.mapping.session",
    "user_id": "no user, so `forget --user` cannot find them by id: send user.id, or set ingest.mapping.user",
    "release": "no release, so an alert cannot name one: set service.version or LANGFUSE_RELEASE",
    "tags": "no tags, so only topics divide the traffic: send tags, or set ingest.tags",
}


def examine(monitor: Monitor) -> Iterator[Finding]:
    with monitor.store.read() as db:
        latest = recent(db, SEARCHED)
    if not latest:
        yield Finding("ok", "turns", "none has arrived yet; send a trace, then look again for a preview")
        return
    results = [(trace.parts, assemble(trace.parts, monitor.config)) for trace in latest]
    shown = [(parts, result) for parts, result in results if isinstance(result, Assembled)][:PREVIEWED]
    for _, result in shown:
        yield Finding("ok", f"turn {result.turn.id}", _preview(result.turn))
    if not shown:
        yield _why_none(results)
    elif empty := next((parts for parts, result in shown if result.lacks_content), None):
        yield Finding("warning", "turns", f"traces have no content: {content_switch(empty)}")
    else:
        yield from _gaps([result.turn for _, result in shown], monitor)


def _preview(turn: Turn) -> str:
    facts = {"session": turn.session_id, "user": turn.user_id, "model": turn.model, "release": turn.release}
    facts |= {"tags": ", ".join(turn.tags), "tools": ", ".join(call.name for call in turn.tool_calls)}
    facts["documents"] = str(len(turn.documents) or "")
    known = [f"{name} {_brief(value)}" for name, value in facts.items() if value]
    lacking = [name for name, value in facts.items() if not value]
    exchange = f'"{_brief(turn.input)}" → ' + ("no answer" if turn.output is None else f'"{_brief(turn.output)}"')
    return "; ".join([exchange, *known, *([f"no {', '.join(lacking)}"] if lacking else [])])


def _brief(text: str) -> str:
    return shorten("".join(c if c.isprintable() else " " for c in text[:200]), 80, placeholder="…")


def _gaps(turns: list[Turn], monitor: Monitor) -> Iterator[Finding]:
    rules = monitor.config.ingest.tags
    for name, remedy in REMEDIES.items():
        if not any(getattr(turn, name) for turn in turns) and not (name == "tags" and rules != type(rules)()):
            yield Finding("warning", "turns", f"the latest have {remedy}")
    if any(turn.documents and not any(document.content for document in turn.documents) for turn in turns):
        yield Finding(
            "warning", "turns", "documents have no text to check answers against: set ingest.mapping.documents"
        )
    unpriced = {turn.model for turn in turns if turn.model and turn.input_tokens and turn.cost_usd is None}
    for model in sorted(unpriced):
        yield Finding("warning", "turns", f"no price is known for {_brief(model)}: send the cost with each call")


def _why_none(results: list[tuple[list[Part], Assembled | NoTurn]]) -> Finding:
    if any(result is NoTurn.FILTERED for _, result in results):
        return Finding("warning", "turns", "ingest.ignore or ingest.only leaves out all of the latest conversations")
    lengths = {key: len(str(value)) for parts, _ in results for part in parts for key, value in part.attributes.items()}
    names = ", ".join(map(_brief, sorted(lengths, key=lambda key: -lengths[key])[:LISTED_ATTRIBUTES])) or "none"
    message = f"none of the latest {len(results)} traces holds a conversation: set ingest.mapping.input and .output"
    return Finding("warning", "turns", f"{message}. Their longest attributes: {names}")
