"""The client for a model: it bounds concurrent calls, times them out, retries briefly, and diagnoses refusals."""

import asyncio
import time
from collections import defaultdict
from collections.abc import Collection
from contextlib import AsyncExitStack
from dataclasses import dataclass, field, replace
from typing import Self

from pydantic_ai.direct import model_request
from pydantic_ai.exceptions import ModelEmptyResponseError

from judges.endpoint import ModelEndpoint
from judges.errors import ModelError
from judges.prompt import Prompt
from judges.providers.connection import ProviderConnection, open_connection
from judges.providers.faults import DoubtfulError, classify
from judges.providers.requests import OPTIONAL_PARTS, build_request, optional_parts, prompt_bytes, read_response
from judges.reply import Reply
from judges.version import version_of

# Longer waits are the caller's business: the monitor puts the work back on its queue.
BACK_OFF_SECONDS = (0.25, 1)
BUSY_BACK_OFF_SECONDS = (0.5, 1, 2, 4, 8)
PATIENCE_SECONDS = 30
MAX_TRIES = 10

PROBE = Prompt("This is a test of the connection. Reply with a very short JSON object.", '{"input": "Hello"}', {})
PADDING = " ." * 8
# No natural text packs more characters into a token.
MOST_CHARACTERS_PER_TOKEN = 6
CONSEQUENCES = {
    "schema": "a JSON schema, so replies are read from free text",
    "temperature": "temperature 0, so verdicts may vary between runs",
}


@dataclass(slots=True)
class ServerLimits:
    """What this process has learned about a model's server."""

    refused: frozenset[str] = frozenset()
    """The optional parts of a request that it rejects, other than a schema."""
    refused_schemas: set[str] = field(default_factory=set)
    """Hashes of the schemas that it rejects. One that is too complex for it must not cost the others theirs."""
    context_tokens: int | None = None
    """The length to which it silently cuts prompts."""
    warnings: list[str] = field(default_factory=list)
    """The same, in words for the user."""

    def refused_for(self, prompt: Prompt) -> frozenset[str]:
        """Return the optional parts to leave out of the request for `prompt`."""
        return self.refused | {"schema"} if version_of(prompt.schema) in self.refused_schemas else self.refused


_limits: dict[ModelEndpoint, ServerLimits] = defaultdict(ServerLimits)


def server_limits(model: ModelEndpoint) -> ServerLimits:
    """Return what calls to `model` have shown so far in this process."""
    return _limits[model]


class ModelClient:
    """Sends prompts to one `model`. Use it with `async with`, in one event loop."""

    def __init__(self, model: ModelEndpoint) -> None:
        self.model, self.limits = model, server_limits(model)
        self._slots, self._diagnosing = asyncio.Semaphore(model.concurrency), asyncio.Lock()
        self._quiet_until = 0.0
        self._closing = AsyncExitStack()
        self._opened: ProviderConnection | None = None
        self._rejects_everything: ModelError | None = None

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._closing.aclose()

    async def reply(self, prompt: Prompt) -> Reply:
        """Return the model's reply to `prompt`, or raise ModelError. A `Retry-After` holds back this client's calls."""
        async with self._slots:
            self._connection()  # A missing key or SDK is not worth a retry.
            back_off, busy_back_off, waited = iter(BACK_OFF_SECONDS), iter(BUSY_BACK_OFF_SECONDS), 0.0
            for tries_left in reversed(range(MAX_TRIES)):
                await self._wait_out_pause()
                try:
                    return await self._uncut_reply(prompt)
                except ModelError as error:
                    if error.retry_after is not None:
                        self._quiet_until = max(self._quiet_until, time.monotonic() + error.retry_after)
                    waits = busy_back_off if error.fault == "busy" else back_off
                    wait = next(waits, None) if error.retry_after is None else error.retry_after
                    is_lasting = error.fault == "unavailable" and error.status in (400, 401, 403, 404)
                    is_passing = error.retry and error.fault != "timeout" and not is_lasting
                    if not is_passing or not tries_left or wait is None or waited + wait > PATIENCE_SECONDS:
                        raise
                waited += wait
                await asyncio.sleep(wait)
        raise AssertionError("the last try returns or raises")

    def _connection(self) -> ProviderConnection:
        if self._opened is None:
            self._opened = open_connection(self.model, self._closing)
        return self._opened

    async def _wait_out_pause(self) -> None:
        while (wait := self._quiet_until - time.monotonic()) > 0:
            if wait > PATIENCE_SECONDS:
                raise ModelError("the model's server asked for a pause", "unavailable", wait)
            await asyncio.sleep(wait)

    async def _uncut_reply(self, prompt: Prompt) -> Reply:
        """Return the model's reply, after checking that the server did not silently truncate the prompt.

        Ollama drops the front of a long prompt, where the rubric is, and answers as if nothing had happened.

        It reports the tokens that it kept. So a count that looks like a context size is tested: if a slightly longer
        prompt counts no more tokens, both were cut.
        """
        reply = await self._accepted_reply(prompt)
        tokens, known = reply.input_tokens, self.limits.context_tokens
        if not self.model.may_be_self_hosted or (tokens != known and not _looks_cut(prompt, tokens)):
            return reply
        if tokens != known:
            padded = await self._accepted_reply(replace(prompt, instructions=prompt.instructions + PADDING))
            if padded.input_tokens > tokens:
                both = tokens + padded.input_tokens, reply.output_tokens + padded.output_tokens
                return Reply(reply.text, *both, reply.cut_off)
        cut = f"the server cuts prompts to {tokens:,} tokens"
        if self.limits.context_tokens != tokens:
            self.limits.context_tokens = tokens
            advice = "give it a longer context (for Ollama, OLLAMA_CONTEXT_LENGTH), or lower max_input_characters"
            self.limits.warnings.append(f"{cut}, so long turns are shortened and asked again; {advice}")
        raise ModelError(f"{cut}; give it a longer context", "too_long", is_billed=True)

    async def _accepted_reply(self, prompt: Prompt) -> Reply:
        if self._rejects_everything:
            raise self._rejects_everything
        refused = self.limits.refused_for(prompt)
        try:
            return await self._send(prompt, refused)
        except DoubtfulError:
            async with self._diagnosing:
                if self._rejects_everything:
                    raise self._rejects_everything from None
                if self.limits.refused_for(prompt) == refused:
                    await self._diagnose(replace(PROBE, schema=prompt.schema))
        # The server takes a request of this form, so a second rejection is of this prompt.
        return await self._send(prompt, self.limits.refused_for(prompt))

    async def _diagnose(self, probe: Prompt) -> None:
        """Find which optional parts the server refuses in a trivial request, and raise if it refuses any request."""
        before = self.limits.refused_for(probe)
        dropped, guessed = set(before), []
        while rejection := await self._rejection_of(probe, dropped):
            parts = optional_parts(self.model, self._connection(), dropped)
            if rejection.blames_account or not parts:
                self._rejects_everything = self._account_error(rejection)
                raise self._rejects_everything
            named = [part for part in parts if OPTIONAL_PARTS[part].search(rejection.said)]
            dropped.add((named or parts)[0])
            guessed += [] if len(named) == 1 else [(named or parts)[0]]
        # A part that was dropped on a guess may not have caused the rejection, so test each one again.
        for part in guessed:
            if not await self._rejection_of(probe, dropped - {part}):
                dropped.remove(part)
        if dropped != before:
            self._remember(probe, dropped)

    def _remember(self, probe: Prompt, dropped: set[str]) -> None:
        self.limits.refused = frozenset(dropped - {"schema"})
        if "schema" in dropped:
            self.limits.refused_schemas.add(version_of(probe.schema))
        lost = [consequence for part, consequence in CONSEQUENCES.items() if part in dropped]
        if not any(part.startswith("max_") for part in optional_parts(self.model, self._connection(), dropped)):
            lost.append("a cap on tokens, so max_output_tokens does not hold")
        warnings = [f"the server refuses {loss}" for loss in lost]
        self.limits.warnings = list(dict.fromkeys(self.limits.warnings + warnings))

    async def _rejection_of(self, probe: Prompt, refused: Collection[str]) -> DoubtfulError | None:
        try:
            await self._send(probe, refused)
        except DoubtfulError as rejection:
            return rejection
        return None

    def _account_error(self, rejection: DoubtfulError) -> ModelError:
        own = [*self.model.settings, *(["reasoning_effort"] if self.model.reasoning_effort else [])]
        suspects = "api_key and the account" if rejection.blames_account else ", ".join(["api_key, name", *own])
        message = (
            f"the model answered HTTP {rejection.status}: it rejected even a trivial request; check its {suspects}"
        )
        return ModelError(message, "unavailable", status=rejection.status)

    async def _send(self, prompt: Prompt, refused: Collection[str]) -> Reply:
        connection = self._connection()
        request = build_request(self.model, connection, prompt, refused)
        try:
            # The client's own time-out restarts with every byte, so a trickling server would never meet it.
            async with asyncio.timeout(self.model.timeout_seconds):
                response = await model_request(
                    connection.sdk_model,
                    request.messages,
                    model_settings=request.settings,
                    model_request_parameters=request.parameters,
                    instrument=False,
                )
        except TimeoutError:
            # A provider bills a call that we stopped waiting for.
            late = f"the model gave no reply in {self.model.timeout_seconds:g} s"
            raise ModelError(late, "timeout", is_billed=True) from None
        except ModelEmptyResponseError:
            return Reply("")
        # Several SDKs do not validate a response, and trip over one of another shape with any kind of error.
        except Exception as error:
            raise classify(error) from None
        return read_response(self.model, prompt, response)


def _looks_cut(prompt: Prompt, tokens: int) -> bool:
    """Return whether the server's token count suggests that it truncated the prompt.

    It does if the count is a round number, as context sizes are, or is too small for the prompt.
    """
    if not 511 <= tokens < prompt_bytes(prompt):
        return False
    # A server may keep one place free for the reply.
    is_round = any(size % 512 == 0 or (size % 500 == 0 and size >= 2000) for size in (tokens, tokens + 1))
    return is_round or (tokens >= 2000 and prompt.size > MOST_CHARACTERS_PER_TOKEN * tokens)
