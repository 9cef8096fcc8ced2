"""Judges for the turns of an LLM application. They need no server and no store."""

from judges import checks, rubrics
from judges.code import Check, check
from judges.judge import Example, Judge
from judges.model import Model
from judges.turn import Document, Message, ToolCall, Turn
from judges.verdict import StepVerdict, Verdict

__all__ = [
    "Check",
    "Document",
    "Example",
    "Judge",
    "Message",
    "Model",
    "StepVerdict",
    "ToolCall",
    "Turn",
    "Verdict",
    "check",
    "checks",
    "rubrics",
]
