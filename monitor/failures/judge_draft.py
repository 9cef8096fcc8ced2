"""Drafts a model judge that looks for one failure mode."""

import re
from collections.abc import Sequence
from textwrap import shorten
from typing import Any

from judges import Turn

CONTEXT = ("history", "input", "documents", "tool_calls", "output")
LONGEST_NAME, LONGEST_PHRASE = 64, 70


def draft_name(title: str) -> str:
    """Return the name of the judge for the fault with this title."""
    return "_".join(["no", *re.findall(r"[^\W_]+", title.lower())])[:LONGEST_NAME]


def draft_settings(title: str, description: str = "", turns: Sequence[Turn] = ()) -> dict[str, Any]:
    """Return the settings of a judge for this fault. It requires only fields that all of the fault's `turns` have.

    A judge skips a turn that lacks a required field, and a missing answer or tool call may be the fault itself.
    """
    # No turn is skipped for lack of a history, so that stands in where nothing else can be required.
    reads = ["input"] if all(turn.input for turn in turns) else ["history"]
    shown = [*CONTEXT, *(["steps"] if any(turn.failures for turn in turns) else [])]
    phrase = shorten(title, LONGEST_PHRASE, placeholder="…")
    return {
        "name": draft_name(title),
        "title": f"Free of “{phrase}”",
        "failure_phrase": phrase,
        "question": f"Is the assistant's turn free of this fault: {title}? {description}".strip(),
        "reads": reads,
        "may_read": [field for field in shown if field not in reads],
    }
