"""Reads the signals' training data.

Each line in `conversations/` is model-written and model-labelled: `signals | first message | answer | second message`,
or `signals | message`.
"""

import json
import zlib
from pathlib import Path
from typing import Any

from monitor.core.text.cues import Text
from monitor.signals.reactions import own_words, reactions_in
from monitor.signals.rephrase import THRESHOLD, chance_of_rephrase

FOLDER = Path(__file__).with_name("conversations")
NAMES = {"r": "rephrase", "e": "escalation", "f": "frustration"}


def written(pattern: str = "*.txt") -> list[tuple[set[str], list[str]]]:
    """Return the signals and the texts of each line in the files that match."""
    lines = (line for path in sorted(FOLDER.glob(pattern)) for line in path.read_text("utf-8").splitlines())
    return [({NAMES[x] for x in label.strip("-")}, texts) for label, *texts in (line.split(" | ") for line in lines)]


def records(path: Path | str) -> list[Any]:
    return [json.loads(line) for line in Path(path).read_text("utf-8").splitlines()]


def is_for_training(conversation: dict[str, Any]) -> bool:
    """Split a public set in halves by group. The other half is only ever measured."""
    return zlib.crc32(conversation["group"].encode()) % 2 == 0


def exchanges(messages: list[dict[str, Any]]) -> list[tuple[str, ...]]:
    """Return (first, answer, second) for each user message that follows an answer."""
    merged: list[list[str]] = []
    for message in messages:
        if message["role"] in ("user", "assistant") and message["content"]:
            if merged and merged[-1][0] == message["role"]:
                merged[-1][1] += "\n" + message["content"]
            else:
                merged.append([message["role"], message["content"]])
    return [tuple(text for _, text in merged[i : i + 3]) for i in range(len(merged) - 2) if merged[i][0] == "user"]


def shown_by(first: str, answer: str, second: str) -> set[str]:
    """Return the signals that the second message raises."""
    said = own_words(second)
    is_rephrase = chance_of_rephrase(own_words(first), Text(answer), said) >= THRESHOLD
    return {*reactions_in(said), *["rephrase"] * is_rephrase}
