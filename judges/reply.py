"""Reads a model's reply. Whatever is unclear is an `error`, never a guess."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from judges.verdict import Verdict

LONGEST_READ = 20_000
# Some chat templates put the opening tag in the prompt.
THOUGHT = re.compile(
    r"\A\s*<(think|thinking|reasoning)>.*?(?:</\1>|\Z)|\A[^{]*?</think>|\A(?![{`]).*?</think>(?=\r?\n)",
    re.DOTALL | re.IGNORECASE,
)
VERDICT_FIELD = re.compile(r"""["']verdict["']\s*:\s*["'](\w+)["']""", re.IGNORECASE)
REASON_FIELD = re.compile(r"""["']reason["']\s*:\s*["'](.*?)["']\s*(?:,\s*["']verdict|,?\s*\}\Z)""", re.DOTALL)
OBJECT_START = re.compile(r'\{\s*"')
QUOTED = re.compile(r'"[^"\n]*"|“[^“”\n]*”|«[^«»\n]*»|^>.*', re.MULTILINE)
_WORD = r"(pass|fail)(?:ed|es|s)?"
_SET_OFF = r"[ \t*_`#]{0,8}"
# From the most to the least explicit. The first form that occurs decides.
SPOKEN_FORMS = (
    re.compile(rf"\b(?:verdict|grade|result){_SET_OFF}(?::|=| is)[\s*_`]{{0,8}}{_WORD}\b(?! or |/)", re.IGNORECASE),
    re.compile(rf"^{_SET_OFF}{_WORD}[ \t\r*_`.!]*$|(?:^|(?<=[.!:] ))\*\*{_WORD}[.:!]?\*\*", re.IGNORECASE | re.M),
    re.compile(rf"\A{_WORD} ?[:.,—–-]|(?<=[.!] )(?-i:(PASS|FAIL))\.?\Z", re.IGNORECASE),
)
QUOTED_VERDICT = re.compile(rf'(?:\A|(?<=verdict: )|(?<=verdict is ))"{_WORD}\.?"', re.IGNORECASE)
DECODER = json.JSONDecoder(strict=False)


@dataclass(frozen=True, slots=True)
class Reply:
    text: str
    input_tokens: int = 0
    output_tokens: int = 0
    cut_off: bool = False

    @property
    def said(self) -> str:
        """The text after any thinking."""
        return THOUGHT.sub("", self.text, count=1).strip()[-LONGEST_READ:]

    def objects(self) -> Iterator[dict[str, Any]]:
        """The outermost JSON objects, whether they stand alone, in a fence or in prose."""
        text, position = self.said, 0
        while start := OBJECT_START.search(text, position):
            try:
                found, position = DECODER.raw_decode(text, start.start())
            except (ValueError, RecursionError):
                return  # What follows lies inside a broken object, and may be a quotation.
            yield found


def verdict_of(reply: Reply, judged: str = "") -> Verdict:
    """`judged` is the turn's own text: a verdict that the model only quotes from it does not count."""
    if reply.cut_off:
        return Verdict.errored("the model's reply was cut off; raise the model's max_output_tokens")
    text = reply.said
    if not text:
        return Verdict.errored("the model's reply was empty")
    objects = [{key.lower(): value for key, value in found.items()} for found in reply.objects()]
    if not text.strip("`json \n").startswith("{") or len(objects) > 1:
        planted = _letters(judged)
        objects = [found for found in objects if _letters(json.dumps(found, ensure_ascii=False)) not in planted]
    if decided := [found for found in objects if "verdict" in found]:
        return _one_of({str(found["verdict"]) for found in decided}, str(decided[-1].get("reason") or ""))
    if text.strip("`json \n").startswith("{") and not any(reply.objects()):
        return _from_broken_object(text.strip("`json \n"))
    unquoted = QUOTED.sub("…", QUOTED_VERDICT.sub(r"\1", text))
    for form in SPOKEN_FORMS:
        if words := {found[found.lastindex or 0] for found in form.finditer(unquoted)}:
            return _one_of(words, " ".join(form.sub("", text).split()).strip("*:—–-., ").removeprefix("Reason: "))
    return Verdict.errored("the model said neither pass nor fail")


def _from_broken_object(text: str) -> Verdict:
    """Models forget to escape a quotation mark. An object that is whole and has one verdict is still clear."""
    words = VERDICT_FIELD.findall(text)
    if len(words) != 1 or not text.endswith("}"):
        return Verdict.errored("the model's reply could not be read")
    reason = REASON_FIELD.search(text)
    return _one_of(set(words), reason[1] if reason else "")


def _letters(text: str) -> str:
    return re.sub(r"\W", "", text).lower()


def _one_of(words: set[str], reason: str) -> Verdict:
    said = {_letters(word).removesuffix("ed") for word in words}
    if said == {"pass"}:
        return Verdict.passed(reason)
    if said == {"fail"}:
        return Verdict.failed(reason)
    both = said == {"pass", "fail"}
    return Verdict.errored("the model said both pass and fail" if both else "the model said neither pass nor fail")
