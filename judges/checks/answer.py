"""Checks that an answer is there, whole, and in the user's language."""

import re

from judges.code import check
from judges.language import clear_language_of
from judges.turn import Turn
from judges.verdict import Verdict

TOKEN_LIMIT_REASONS = {"length", "max_tokens", "max_output_tokens", "model_context_window_exceeded"}
CODE = re.compile(r"```.*?(?:```|$)|`[^`\n]*`", re.DOTALL)
# Backticks with words on both sides are mentioned in a sentence, and do not open a code block.
FENCE = re.compile(r"```(?:(?<!\w ```)|(?! \w))")


@check
def answered(turn: Turn) -> Verdict:
    """The user got an answer."""
    if turn.output and turn.output.strip():
        return Verdict.passed()
    if turn.handoff:
        return Verdict.skipped("handed to a person")
    if turn.partial:
        return Verdict.skipped("the record ends before the answer")
    if not turn.input and turn.output is None and not turn.failures:
        return Verdict.skipped("the trace carries no content")
    return Verdict.failed("no answer")


@check
def not_cut_off(turn: Turn) -> Verdict:
    """The answer did not stop at the token limit, or inside a code block."""
    if (turn.finish_reason or "").lower() in TOKEN_LIMIT_REASONS:
        return Verdict.failed("the model stopped at its token limit")
    if not turn.output:
        return Verdict.skipped("no answer")
    if not turn.finish_reason and len(FENCE.findall(turn.output)) % 2:
        return Verdict.failed("the answer ends inside a code block")
    return Verdict.passed()


@check
def same_language(turn: Turn) -> Verdict:
    """The answer is in the user's language: English, Russian or Ukrainian."""
    if not turn.output:
        return Verdict.skipped("no answer")
    # "ok" or an order number says nothing of the language, so an earlier message decides.
    messages = [turn.input, *(m.content or "" for m in reversed(turn.history) if m.role == "user")]
    asked = next(filter(None, (clear_language_of(CODE.sub(" ", message)) for message in messages)), None)
    given = clear_language_of(CODE.sub(" ", turn.output))
    if not asked or not given:
        return Verdict.skipped("too few words to tell the language")
    if asked.isdisjoint(given):
        return Verdict.failed(f"asked in {' or '.join(sorted(asked))}, answered in {' or '.join(sorted(given))}")
    return Verdict.passed()
