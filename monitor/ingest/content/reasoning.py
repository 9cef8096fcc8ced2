"""Removes from an answer what a model wrote for itself or for its framework."""

import re

_TAG = "think|thinking|thought|reasoning|scratchpad|seed:think"
_OPENING = re.compile(rf"\s*(?:<({_TAG})>|(\[THINK\])|(◁think▷)|(<\|begin_of_thought\|>))", re.IGNORECASE)
_CLOSINGS = {2: r"\[/THINK\]", 3: "◁/think▷", 4: r"<\|end_of_thought\|>"}
# An agent that thinks between its steps leaves blocks on lines of their own.
_LATER_OPENING = re.compile(r"^<think(?:ing)?>", re.MULTILINE)
# Some chat templates put the opening tag in the prompt, so the reply has only the closing one.
_LONE_CLOSING = re.compile(r"(?<![`\"' ])</think>(?!`)| </think>\n")
_ANSWER_TAG = re.compile(r"<(answer|response|final|output)>(.*)</\1>", re.DOTALL)
_HARMONY_FINAL = "<|channel|>final<|message|>"
_HARMONY_END = re.compile(r"<\|(?:return|end)\|>\s*$")
_REACT_ANSWER = re.compile(r"^(?:Final )?Answer: ?", re.MULTILINE)
_STOP_WORD = re.compile(r"(?<=[.!?\n]) ?TERMINATE\.?\s*$")
# What routers and supervisors say to end a run.
CONTROL_WORDS = frozenset({"FINISH", "TERMINATE", "END", "__end__", "CONTINUE"})


def without_reasoning(text: str) -> str:
    """Return the answer without inline reasoning. It is empty if the model stopped while it was still reasoning."""
    if "<" in text or text.startswith(("[THINK]", "◁")):
        text = _without_tagged_blocks(text)
    if text.startswith(("Thought:", "Final Answer:")):
        found = _REACT_ANSWER.search(text)
        text = text[found.end() :].strip() if found else "" if "\nAction:" in text else text
    return _STOP_WORD.sub("", text).rstrip() if "TERMINATE" in text[-20:] else text


def _without_tagged_blocks(text: str) -> str:
    if text.startswith("<|channel|>") or _HARMONY_FINAL in text:
        return _HARMONY_END.sub("", text.partition(_HARMONY_FINAL)[2]).strip()
    at = 0
    while opening := _OPENING.match(text, at):
        pattern = _CLOSINGS.get(opening.lastindex or 1) or f"</{opening[1]}>"
        if not (closing := re.compile(pattern, re.IGNORECASE).search(text, opening.end())):
            return ""
        at = closing.end()
    if not at and "<think>" not in text and (closing := _LONE_CLOSING.search(text)):
        at = closing.end()
    kept = []
    while "```" not in text[at : at + 1000] and (opening := _LATER_OPENING.search(text, at)):
        if (end := text.find(f"</{opening[0][1:]}", opening.end())) < 0:
            break
        kept.append(text[at : opening.start()])
        at = end + len(opening[0]) + 1
    if not at:
        return text
    answer = "\n".join(filter(None, (piece.strip() for piece in [*kept, text[at:]])))
    return tagged[2].strip() if (tagged := _ANSWER_TAG.fullmatch(answer)) else answer
