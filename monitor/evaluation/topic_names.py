"""Asks a model to name a stream's topics."""

from dataclasses import replace

from monitor.core.text.plain_line import plain_line
from monitor.evaluation.on_demand import ask_model
from monitor.runtime.context import Monitor
from monitor.turns.topics.clusters import Topics

INSTRUCTIONS = """Each topic is a group of requests to an assistant, given by its most telling words, strongest first. \
Name each in two to four words that say what the users want, such as "Change a delivery date", in the language of \
most of its words. Give one name for each topic, in the same order, and no name twice."""
SCHEMA = {
    "type": "object",
    "properties": {"names": {"type": "array", "items": {"type": "string"}}},
    "required": ["names"],
    "additionalProperties": False,
}
LONGEST_NAME = 50


def name_topics(monitor: Monitor, topics: Topics) -> Topics:
    """Return the topics with a model's names. With no model, or no usable reply, they keep their keywords as names.

    The model reads no conversation, but only words that several users wrote.
    """
    model = monitor.config.failure_modes.model_among(monitor.config.models)
    material = {"topics": [" ".join(words) for words in topics.keywords]}
    (reply,) = ask_model(monitor, "topics", INSTRUCTIONS, [material], SCHEMA, model) if model else [None]
    names = [plain_line(name) for name in reply["names"]] if reply else []
    if len(names) != len(topics.names):
        return topics
    # Two topics with one name would become one segment.
    usable = (name if 0 < len(name) <= LONGEST_NAME and names.count(name) == 1 else "" for name in names)
    return replace(topics, names=[name or own for name, own in zip(usable, topics.names, strict=True)])
