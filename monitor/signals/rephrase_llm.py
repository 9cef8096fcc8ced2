"""Asks the model in `signals.model` about the pairs of messages that the built-in rephrase score is unsure of."""

from monitor.evaluation.on_demand import ask_model
from monitor.runtime.context import Monitor
from monitor.store import counters, queues, signals, turns, work
from monitor.store.signals import RephraseDecision
from monitor.store.turn_locks import lock_turns

INSTRUCTIONS = """A user wrote first_message to an assistant, got the answer, and then wrote second_message.
Is second_message a rephrase: does it ask again for what first_message asked, in the same or in other words?
These are not rephrases: a follow-up question, the same question about another thing, a reply to the assistant's \
question, thanks, and a complaint that does not restate the need. Give a short reason, then decide."""
SCHEMA = {
    "type": "object",
    "properties": {"reason": {"type": "string"}, "rephrase": {"type": "boolean"}},
    "required": ["reason", "rephrase"],
    "additionalProperties": False,
}
UNSETTLED = "the model was out of reach, over budget or unreadable, so the built-in score decided"


def ask_model_about_rephrases(monitor: Monitor, leases: list[work.Lease]) -> None:
    with monitor.store.read() as db:
        loaded = turns.load(db, {pk for lease in leases for pk in lease.key})
    readable = {pk for pk, stored in loaded.items() if not stored.head.expired}
    model = monitor.config.signals.model
    pairs = [(loaded[a], loaded[b]) for a, b in (x.key for x in leases) if model and {a, b} <= readable]
    materials = [
        {"first_message": a.turn.input, "answer": a.turn.output, "second_message": b.turn.input} for a, b in pairs
    ]
    replies = ask_model(monitor, "signals", INSTRUCTIONS, materials, SCHEMA, model or "")
    with monitor.store.write_side_by_side() as db:
        lock_turns(db, readable, to="refer")
        held, now, current = work.finish(db, leases), monitor.now(), turns.summaries(db, readable)
        given = {
            a.head.pk: RephraseDecision(a.head.revision, b.head.pk, b.head.revision, reply["rephrase"])
            for (a, b), reply in zip(pairs, replies, strict=True)
            if reply and (a.head.pk, b.head.pk) in held and a.head.pk in current
        }
        signals.save_rephrase_decisions(db, given)
        # From the second turn on, so that the pair before this one is not read, and asked about, again.
        queues.reread_sessions(db, [b.head for a, b in pairs if a.head.pk in given], now)
        counters.add_problem(db, "unsettled_rephrases", UNSETTLED, now, replies.count(None))
