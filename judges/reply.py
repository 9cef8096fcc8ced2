"""Reads a model's reply. Whatever is unclear is an `error`, never a guess."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from judges.grading import Grading
from judges.verdict import GradeValue, Verdict

LONGEST_READ = 20_000
# Some chat templates put the opening tag in the prompt.
THOUGHT = re.compile(
    r"\A\s*<(think|thinking|reasoning)>.*?(?:</\1>|\Z)|\A[^{]*?</think>|\A(?![{`]).*?</think>(?=\r?\n)",
    re.DOTALL | re.IGNORECASE,
)
VERDICT_FIELD = re.compile(r"""["']verdict["']\s*:\s*["'](\w+)["']""", re.IGNORECASE)
REASON_FIELD = re.compile(
    r"""["']reason["']\s*:\s*["'](.*?)["']\s*(?:,\s*["'](?:verdict|score|choice)|,?\s*\}\Z)""", re.DOTALL
)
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
# Models that are not held to a schema name the value as they like.
VALUE_KEYS = ("score", "choice", "value", "rating", "category", "label", "grade", "verdict")
VALUE_FIELD = re.compile(r"""["'](?:score|choice)["']\s*:\s*["']?([^"',}\n]+)""", re.IGNORECASE)
SPOKEN_VALUE = re.compile(rf"\b(?:{'|'.join(VALUE_KEYS)}){_SET_OFF}(?::|=| is)[ \t*_`]{{0,8}}([^\n]+)", re.IGNORECASE)
SCORE = re.compile(r"(-?\d{1,15}(?:[.,]\d+)?)(?: ?(?:/|out of) ?(\d+))?")
DECODER = json.JSONDecoder(strict=False)


@dataclass(frozen=True, slots=True)
class Reply:
    """A model's answer to a prompt.

    Args:
        text: What it wrote, with any thinking.
        input_tokens: As the server counted them, or 0.
        output_tokens: Likewise.
        cut_off: Whether it stopped at the token limit.
    """

    text: str
    input_tokens: int = 0
    output_tokens: int = 0
    cut_off: bool = False

    @property
    def said(self) -> str:
        """The reply's text, without any reasoning that precedes it."""
        return THOUGHT.sub("", self.text, count=1).strip()[-LONGEST_READ:]

    def objects(self) -> Iterator[dict[str, Any]]:
        """Yield the outermost JSON objects, whether they stand alone, in a fence or in prose."""
        text, position = self.said, 0
        while start := OBJECT_START.search(text, position):
            try:
                found, position = DECODER.raw_decode(text, start.start())
            except (ValueError, RecursionError):
                return  # What follows lies inside a broken object, and may be a quotation.
            yield found


def verdict_of(reply: Reply, judged: str = "", grading: Grading | None = None) -> Verdict:
    """Return the verdict that `reply` states.

    Args:
        reply: The model's reply.
        judged: The turn's own text. A verdict that the model only quotes from it does not count.
        grading: The scale or choices that were asked for, or None for pass or fail.
    """
    if reply.cut_off:
        return Verdict.errored("the model's reply was cut off; raise the model's max_output_tokens")
    text = reply.said
    if not text:
        return Verdict.errored("the model's reply was empty")
    objects = [{key.lower(): value for key, value in found.items()} for found in reply.objects()]
    if not text.strip("`json \n").startswith("{") or len(objects) > 1:
        planted = _letters(judged)
        objects = [found for found in objects if _letters(json.dumps(found, ensure_ascii=False)) not in planted]
    if grading:
        return _graded(reply, objects, grading)
    if decided := [found for found in objects if "verdict" in found]:
        return _one_of({str(found["verdict"]) for found in decided}, str(decided[-1].get("reason") or ""))
    if text.strip("`json \n").startswith("{") and not any(reply.objects()):
        return _from_broken_object(text.strip("`json \n"))
    unquoted = QUOTED.sub("…", QUOTED_VERDICT.sub(r"\1", text))
    for form in SPOKEN_FORMS:
        if words := {found[found.lastindex or 0] for found in form.finditer(unquoted)}:
            return _one_of(words, " ".join(form.sub("", text).split()).strip("*:—–-., ").removeprefix("Reason: "))
    return Verdict.errored("the model said neither pass nor fail")


def _graded(reply: Reply, objects: list[dict[str, Any]], grading: Grading) -> Verdict:
    text, bare = reply.said, reply.said.removeprefix("```json").strip("` \n")
    keyed = [(found, key) for found in objects for key in [k for k in (grading.key, *VALUE_KEYS) if k in found][:1]]
    if keyed:
        stated, reason = [found[key] for found, key in keyed], str(keyed[-1][0].get("reason") or "")
    elif bare.startswith("{") and not any(reply.objects()):
        stated = VALUE_FIELD.findall(bare) if bare.endswith("}") else []
        reason = found_reason[1] if (found_reason := REASON_FIELD.search(bare)) else ""
    elif stated := SPOKEN_VALUE.findall(QUOTED.sub("…", text)):
        reason = " ".join(SPOKEN_VALUE.sub("", text).split()).strip("*:—–-, ").removeprefix("Reason: ")
    else:
        stated, reason = [bare], ""
    values = {_read_value(value, grading) for value in stated}
    if len(values) != 1 or (value := values.pop()) is None:
        return Verdict.errored(f"the model gave no single {grading.key}")
    return grading.verdict(value, reason)


def _read_value(stated: object, grading: Grading) -> GradeValue | None:
    if isinstance(stated, bool) or not isinstance(stated, str | int | float):
        return None
    text = str(stated).strip()
    trimmed = text.strip("*_`'\".! ")
    if not grading.scale:
        return text if text in grading.choices else trimmed.casefold()
    if not isinstance(stated, str):
        return stated
    score = SCORE.fullmatch(text.lstrip("*_`'\" ").rstrip("*_`'\".! "))
    # "8/10" on a scale to 5 was scored on some other scale.
    return (
        float(score[1].replace(",", ".")) if score and float(score[2] or grading.scale[1]) == grading.scale[1] else None
    )


def _from_broken_object(text: str) -> Verdict:
    """Read the verdict from a JSON object that does not parse.

    Models forget to escape quotation marks. If the object is complete and has one verdict, that is still clear.
    """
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
