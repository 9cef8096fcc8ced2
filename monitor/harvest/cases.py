"""Groups failures, ranks the groups, and makes a case of each."""

import re
from collections import defaultdict
from hashlib import blake2b
from typing import Any

from exporters import Case
from monitor.report.scope import Scope
from monitor.report.turns import turn_records
from monitor.store import Connection, failures, segments

VARIABLE = re.compile(r"<[A-Z_]+_[0-9a-f]+>|\w*\d\w*")


def candidate_cases(db: Connection, scope: Scope) -> list[Case]:
    """One case for each distinct failure, the best evidenced and commonest first."""
    known = segments.read(db)
    heads = [head for head in failures.failed_turns(db, scope.since, scope.until) if scope.covers(known[head.stream])]
    groups = defaultdict(list)
    for turn in turn_records(db, heads):
        # The last message alone says little: most tool errors follow a "Yes".
        request = next((m["content"] for m in turn["history"] if m["role"] == "user"), None) or turn["input"]
        groups[_plain(f"{request} {turn['input']} {_category(turn)}")].append(turn)
    ranked = sorted(groups.items(), key=lambda group: (-len(_failed(group[1][-1])), -len(group[1])))
    return [_case(key, turns) for key, turns in ranked]


def _plain(text: str) -> str:
    return " ".join(re.findall(r"\w+", VARIABLE.sub(" ", text).casefold()))


def _failed(turn: dict[str, Any]) -> dict[str, str]:
    return {verdict["judge"]: verdict["reason"] for verdict in turn["verdicts"] if verdict["status"] == "fail"}


def _category(turn: dict[str, Any]) -> str:
    return str([*_failed(turn), *turn["signals"]][0])


def _case(key: str, turns: list[dict[str, Any]]) -> Case:
    turn = turns[-1]
    provenance = {"turn_id": turn["id"], "time": turn["time"], "count": len(turns), "release": turn["release"]}
    return Case(
        id=f"tw-{blake2b(key.encode(), digest_size=6).hexdigest()}",
        **{name: turn[name] for name in ("input", "tags", "history", "documents", "tool_calls")},
        category=_category(turn),
        criteria=tuple(_failed(turn)),
        known_failure=True,
        metadata=provenance | {"bad_output": turn["output"], "reasons": _failed(turn), "signals": turn["evidence"]},
    )
