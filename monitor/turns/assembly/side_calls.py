"""Tells the model calls that speak to the user from side calls, such as a title, a guard or a router."""

import re
from collections.abc import Sequence

from monitor.ingest.content.encoded import looks_like_structure
from monitor.ingest.content.model_io import last_content
from monitor.ingest.content.reasoning import CONTROL_WORDS, without_reasoning
from monitor.turns.assembly.handoff import WORD_BREAK
from monitor.turns.conventions.span_data import ModelCall, SpanData

SIDE_NAME = re.compile(
    r"\b(?:titles?|guard(?:rail)?s?|moderat\w+|classif\w+|rout(?:e|er|ing)|intent|sentiment|judge|evaluat\w+|grad(?:e|er)"
    r"|(?:topic|safety|relevance|jailbreak|hallucination) (?:check|filter|detect)\w*|suggest\w* (?:questions|replies)"
    r"|follow ?ups?|(?:update|extract|save) memor\w+|summari[sz]e (?:conversation|history|chat))\b"
)
_CHAT = r"(?:chat|conversation|thread|dialog\w*)"
SIDE_PROMPT = re.compile(
    rf"""(?:write|generate|create|give|suggest|produce|make|provide|come\ up\ with)\b[^.\n]{{0,50}}\b
        (?:(?:title|headline)\b[^\n]{{0,80}}(?:{_CHAT}|message)
        |(?:short|concise|brief)[^.\n]{{0,20}}\ title|follow-?up\ questions)
    |\b(?:rewrite|rephrase|reformulate|condense)\b[^.\n]{{0,80}}\b(?:query|standalone)
    |\b(?:name|title|summari[sz]e)\ (?:this|the)\ (?:following\ |above\ )?{_CHAT}
    |(?:^|[.:\n]\s*|\bto\ )(?:classify|categori[sz]e|moderate)\ (?:the|this|each|whether)
    |you\ are\ an?\ (?:\w+\ ){{0,2}}(?:classifier|router|moderator|guardrail|grader|evaluator|title\ generator)
    |(?:^|[.:\n]\s*)(?:check|decide|determine)\ (?:if|whether)\ (?:the|this)\ (?:user's\ |user\ |following\ )?
        (?:message|input|question|answer|response|reply|text)
    |(?:answer|reply|respond|return)\ (?:only\ )?(?:with\ )?(?:only\ )?\W?(?:yes|safe|true)\W?\ ?(?:or|/)
    |(?:заголовок|назв\w+)\ (?:для\ )?(?:\w+\ )?(?:чат|диалог|діалог|бесед|розмов|разговор)|классифицируй|класифікуй""",
    re.VERBOSE | re.IGNORECASE,
)
# A task stands at the start of its prompt. Further down, the same words may be one rule among many.
PROMPT_HEAD = 240
MOST_WORDS_IN_A_LABEL = 6
SENTENCE_END = re.compile(r"[.!?…。:](?:\s|$)")


def main_calls(calls: list[SpanData], spans: Sequence[SpanData]) -> list[SpanData]:
    """Return the calls that may have answered the user, in their order. If every one is a side call, all may have."""
    if len(calls) < 2 or _is_one_agent_loop(calls):
        return calls
    by_id = {data.span.id: data for data in spans}
    paths = [_ancestry(data, by_id) for data in calls]
    shared = set.intersection(*({data.span.id for data in path} for path in paths))
    kept = [
        path[0]
        for path in paths
        if not any(is_side_name(data.span.name) for data in path if data.span.id not in shared)
        and not _has_side_prompt(path[0].call)
    ]
    speaking = [data for data in kept if data.call and _is_prose(_text(data.call))]
    if not speaking:
        return [data for data in kept if data.call and _text(data.call) not in CONTROL_WORDS] or kept or calls
    # With no telling name or prompt, a label or a verdict is a side call if a call with another prompt wrote prose.
    spoken = speaking[-1].call
    return [data for data in kept if not (spoken and data.call and _is_label_beside(data.call, spoken))]


def is_side_name(name: str) -> bool:
    """Return whether a span's name is that of a side task."""
    return SIDE_NAME.search(WORD_BREAK.sub(" ", name[:200]).lower()) is not None


def is_side_call(data: SpanData) -> bool:
    """Return whether a model call's own name or prompt is that of a side task."""
    return is_side_name(data.span.name) or _has_side_prompt(data.call)


def states_side_task(prompt: str) -> bool:
    """Return whether a prompt begins by asking for a title, a classification, a check or a rewritten query."""
    return SIDE_PROMPT.search(prompt[:PROMPT_HEAD]) is not None


def _is_one_agent_loop(calls: list[SpanData]) -> bool:
    """Most traces are one: each call but the last only asks for tools. Their requests need not be read."""
    *earlier, last = (data.call for data in calls if data.call)
    text = last.reply_text or ""
    return all(any(m.tool_calls for m in call.reply) for call in earlier) and (len(text) > 80 or _is_prose(text))


def _ancestry(data: SpanData, by_id: dict[str, SpanData]) -> list[SpanData]:
    path = [data]
    while len(path) < 20 and (parent := by_id.get(path[-1].span.parent_id)):
        path.append(parent)
    return path


def _text(call: ModelCall) -> str:
    return without_reasoning(call.reply_text or "").strip()


def _is_prose(text: str) -> bool:
    is_sentence = " " in text and (SENTENCE_END.search(text) or text.count(" ") >= MOST_WORDS_IN_A_LABEL)
    return bool(is_sentence) and not looks_like_structure(text.removeprefix("```json"))


def _system_prompt(call: ModelCall) -> str:
    return next((m.content or "" for m in call.request[:2] if m.role in ("system", "developer")), "")


def _has_side_prompt(call: ModelCall | None) -> bool:
    if call is None or any(message.tool_calls for message in call.reply):
        return False
    prompts = (_system_prompt(call), last_content(call.request, "user") or "")
    return any(map(states_side_task, prompts))


def _is_label_beside(call: ModelCall, spoken: ModelCall) -> bool:
    text = _text(call)
    if call is spoken or _is_prose(text) or not call.has_content:
        return False
    if text in CONTROL_WORDS:
        return True
    # "Yes." and "No." are whole answers.
    is_label = bool(text) and (looks_like_structure(text.removeprefix("```json")) or not SENTENCE_END.search(text))
    return is_label and (_system_prompt(call) != _system_prompt(spoken) or not _continues(call, spoken))


def _continues(call: ModelCall, earlier: ModelCall) -> bool:
    return any(message.role == "assistant" and message.content == earlier.reply_text for message in call.request)
