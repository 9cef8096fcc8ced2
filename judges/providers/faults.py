"""Classifies a provider's error as caused by this prompt, by the account, or by something temporary."""

import re

from pydantic_ai import exceptions

from judges.errors import ModelError
from judges.providers.size_limit import LARGEST_REPLY, ResponseTooLargeError

FILTERED = "the provider's content filter refused this turn"
LONGEST_READ_ERROR = 10_000
# Azure's and OpenAI's codes, and the field in which OpenRouter's 403 quotes a moderated input.
MODERATED = re.compile(r"content_filter|content_policy_violation|invalid_prompt|flagged_input|requires moderation")
# What pydantic-ai does not know: llama.cpp's, other servers' words, and a prompt above the tokens allowed in a minute.
TOO_LONG = re.compile(r"exceed_context_size|context (?:size|length|window)|prompt is too long|request too large for")
# Gemini's compatible endpoint and Anthropic answer 400 for these.
BAD_ACCOUNT = re.compile(r"api[ _]key[ _](?:expired|not valid|invalid)|valid api key|credit balance")


class DoubtfulError(ModelError):
    """A refusal that may be caused by this prompt or may affect every request.

    Sending a trivial request tells which.

    Args:
        status: The HTTP status.
        said: The provider's error in lower case. It may quote the prompt, so it is searched and never shown.
    """

    def __init__(self, status: int, said: str) -> None:
        super().__init__(f"the model answered HTTP {status}: it rejected the request", "rejected", status=status)
        self.said = said
        self.blames_account = status == 403 or bool(BAD_ACCOUNT.search(said))


def classify(error: Exception) -> ModelError:
    """Return the ModelError for an `error` that pydantic-ai or an SDK raised."""
    if _is_caused_by(error, ResponseTooLargeError):
        too_large = f"the server's response was over {LARGEST_REPLY >> 20} MB, and was not read; check base_url"
        return ModelError(too_large, "failed")
    status, wait = getattr(error, "status_code", None), getattr(error, "retry_after", None)
    said = str(getattr(error, "body", None) or "")[:LONGEST_READ_ERROR].lower()
    answered = f"the model answered HTTP {status}" if status else "the model refused"
    if isinstance(error, exceptions.ContentFilterError) or (status in (400, 403) and MODERATED.search(said)):
        return ModelError(FILTERED, "filtered", status=status)
    if isinstance(error, exceptions.ModelContextWindowExceededError) or status == 413 or TOO_LONG.search(said):
        return ModelError("the turn is too long for the model; lower its max_input_characters", "too_long")
    if isinstance(error, exceptions.ModelQuotaExceededError):
        return ModelError(f"{answered}: the account's quota is used up", "unavailable", wait, status=status)
    # A firewall in front of a model also answers 403, for a text that looks to it like an attack.
    if status == 403:
        return DoubtfulError(status, said)
    if isinstance(error, exceptions.ModelAuthenticationError) or status == 401:
        return ModelError(f"{answered}: check its api_key or credentials", "unavailable", status=status)
    if isinstance(error, exceptions.ModelNotFoundError) or status in (404, 405):
        hint = "; this model needs 'openai-responses:'" if "v1/responses" in said else ""
        return ModelError(f"{answered}: check its name and base_url{hint}", "unavailable", status=status)
    if status in (400, 415, 422, 501):
        return DoubtfulError(status, said)
    if status in (429, 529):
        return ModelError(f"{answered}: too many calls; lower its concurrency", "busy", wait, status=status)
    if status:
        return ModelError(answered, "unavailable" if status == 503 else "failed", wait, status=status)
    if isinstance(error, exceptions.ModelConnectionError):
        return ModelError("the model could not be reached", "failed" if error.phase == "read" else "unavailable")
    if isinstance(error, exceptions.UserError):
        return ModelError("the model's settings do not suit its provider; check them", "unavailable")
    if type(error).__module__.startswith(("google.auth", "botocore")):
        return ModelError(f"check the provider's credentials and settings ({type(error).__name__})", "unavailable")
    return ModelError("the server's response was not a model's reply; check base_url", "failed")


def _is_caused_by(error: BaseException | None, kind: type[Exception]) -> bool:
    return error is not None and (isinstance(error, kind) or _is_caused_by(error.__cause__, kind))
