"""Puts cases to the application, and reads what it replies."""

import asyncio
import json
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Any

from pydantic import ValidationError

from exporters.case import Case
from exporters.synthetic_pii import Replay
from judges import Turn
from monitor.core.errors import InputError, explain
from monitor.core.json_values import parse_json
from monitor.golden.gate.application import Application, Call, CrashError
from monitor.golden.grading.reply import ApplicationReply, reply_with
from monitor.ingest.content.tool_results import error_in
from monitor.turns.assembly.costs import cost_usd
from monitor.turns.conventions.usage import Usage

REPORTED = (
    *("output", "documents", "tool_calls", "steps", "error", "finish_reason", "handoff", "model", "metadata"),
    *("input_tokens", "output_tokens", "cost_usd", "latency_ms", "state"),
)


@dataclass(frozen=True)
class ApplicationCaller:
    """Calls the application for `workers` cases at once, each for at most `timeout` seconds."""

    application: Application
    workers: int
    timeout: float

    def replies(self, replays: Sequence[Replay], on_each: Callable[[], object]) -> list[ApplicationReply]:
        """Return one reply for each case, in order. A crash or a time-out is a reply too."""
        answers = asyncio.run(self._ask_all(replays, on_each))
        return [_read(replay, *said) for replay, said in zip(replays, answers, strict=True)]

    async def _ask_all(
        self, replays: Sequence[Replay], on_each: Callable[[], object]
    ) -> list[tuple[bytes | CrashError, float]]:
        slots = asyncio.Semaphore(self.workers)

        async def ask(call: Call, replay: Replay) -> tuple[bytes | CrashError, float]:
            async with slots:
                start = time.perf_counter()
                try:
                    said: bytes | CrashError = await asyncio.wait_for(call(_request(replay)), self.timeout)
                except TimeoutError:
                    said = CrashError(f"timed out after {self.timeout:g} s")
                except CrashError as crash:
                    said = crash
                on_each()
                return said, round((time.perf_counter() - start) * 1000, 1)

        async with self.application() as call:
            return await asyncio.gather(*(ask(call, replay) for replay in replays))


def _request(replay: Replay) -> dict[str, Any]:
    request = deepcopy(replay.case.request())  # A function under test may change what it is given.
    time_ = request["time"] or datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
    return request | {"time": time_, "user_id": replay.user_id}


def _read(replay: Replay, said: bytes | CrashError, latency_ms: float) -> ApplicationReply:
    measured = {"latency_ms": latency_ms}
    if isinstance(said, CrashError):
        return ApplicationReply(reply_with(replay, measured).turn, crash=str(said))
    text = said.decode("utf-8-sig", errors="replace").strip()
    if (record := _record_in(text)) is None:
        return ApplicationReply(reply_with(replay, measured | {"output": text}).turn)
    try:
        reply = reply_with(replay, measured | _tidied(record))
    except ValidationError as error:
        return _read(replay, CrashError(f"the reply is not a turn record: {explain(error)}"), latency_ms)
    return replace(reply, turn=_priced(reply.turn), reported=frozenset(record))


def _record_in(text: str) -> dict[str, Any] | None:
    """Return the turn record in a reply, or None. JSON with other fields is the application's answer, not a record."""
    with suppress(InputError):
        given = parse_json(text)
        if isinstance(given, dict) and ("output" in given or (given and given.keys() <= Turn.model_fields.keys())):
            return {"output": ""} | {name: given[name] for name in REPORTED if given.get(name) is not None}
    return None


def _tidied(record: dict[str, Any]) -> dict[str, Any]:
    """Normalise a turn record, whose documents and tool calls may be written in any form that a case allows."""
    lists = {name: record[name] for name in ("documents", "tool_calls") if name in record}
    read = Case.model_validate({"input": "", **lists})
    calls = [call.model_copy(update={"error": call.error or error_in(call.result)}) for call in read.tool_calls]
    output = record["output"] if isinstance(record["output"], str) else json.dumps(record["output"], ensure_ascii=False)
    return record | {name: getattr(read, name) for name in lists} | {"tool_calls": calls, "output": output}


def _priced(turn: Turn) -> Turn:
    usage = Usage(input=turn.input_tokens, output=turn.output_tokens, cost_usd=turn.cost_usd)
    return turn.model_copy(update={"cost_usd": cost_usd(usage, turn.model, None, datetime.now(UTC))})
