"""A promptfoo tests file, for `tests: file://…`."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from exporters.case import Case
from exporters.formats.common import Record, contexts, labels, openai_messages
from exporters.golden import LINE_BREAKS
from judges import Check, Judge, checks

Judges = Mapping[str, Check | Judge]

# promptfoo renders a string as a Nunjucks template, and loads what a leading `file://` or `package:` names.
TEMPLATE_SYNTAX = re.compile(r"\{(?=[{%#])|#(?=\})|^(?:f(?=ile://)|p(?=ackage:))")
ASSERTED = ("must_include", "must_not_include", "expected", "should_refuse")
RUBRICS = {
    "must_avoid": "The output deals with the user's input, and does not have the fault quoted here",
    "must_resolve": "The output meets the request quoted here, or says why it cannot and offers a next step",
}


def promptfoo(cases: Sequence[Case], judges: Judges, *, has_model: bool) -> bytes:
    """Return a promptfoo tests file. It is JSON, which is also YAML, and leaves no doubt about what is a string.

    Args:
        cases: The cases to write, with values in place of their placeholders.
        judges: The judges that the cases' `criteria` name, by name.
        has_model: Whether a model is configured, so that assertions may be graded by one.
    """
    tests = [
        {
            "description": literal(case.id),
            "vars": {
                "input": literal(case.input),
                "context": literal("\n\n".join(contexts(case))),
                "messages": literal(json.dumps(openai_messages(case), ensure_ascii=False)),
            },
            # An assertion of no weight is run and shown, and always passes.
            "assert": [
                each | {"weight": 0} if case.known_failure else each for each in _assertions(case, judges, has_model)
            ],
            "metadata": _literals(labels(case)),
        }
        for case in cases
    ]
    return json.dumps(tests, ensure_ascii=False, indent=2).translate(LINE_BREAKS).encode() + b"\n"


def literal(text: str) -> str:
    """Return a Nunjucks template that renders as `text`."""
    return TEMPLATE_SYNTAX.sub(lambda found: f"{{{{ '{found[0]}' }}}}", text)


def _literals(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _literals(item) for name, item in value.items()}
    if isinstance(value, list):
        return list(map(_literals, value))
    return literal(value) if isinstance(value, str) else value


def _assertions(case: Case, judges: Judges, has_model: bool) -> Iterator[Record]:
    yield from ({"type": "icontains", "value": literal(phrase)} for phrase in case.must_include)
    yield from ({"type": "not-icontains", "value": literal(phrase)} for phrase in case.must_not_include)
    if case.expected:
        # As in the gate: by meaning where there is a model to ask, and else word for word.
        yield {"type": "factuality" if has_model else "icontains", "value": literal(case.expected)}
    if case.should_refuse is not None:
        yield {"type": "is-refusal" if case.should_refuse else "not-is-refusal"}
    for name, rubric in RUBRICS.items() if has_model else ():
        for text in getattr(case, name):
            value = f"{rubric}: {json.dumps(text, ensure_ascii=False)}\nThe user's input: {case.input}"
            yield {"type": "llm-rubric", "value": literal(value), "metric": name}
    for name in case.criteria:
        if assertion := assertion_for(judges.get(name), case):
            yield assertion | {"metric": literal(name)}


def assertion_for(judge: Check | Judge | None, case: Case) -> Record | None:
    """Return the assertion that does the work of `judge` on `case`, or None if promptfoo has none."""
    if isinstance(judge, Judge):
        material = [f"The user's input: {case.input}", *(f"A document: {text}" for text in contexts(case))]
        parts = [judge.question, judge.passes_when and f"Pass when: {judge.passes_when}", judge.policy, *material]
        return {"type": "llm-rubric", "value": literal("\n".join(filter(None, parts)))}
    if judge and judge.function is checks.answered.function:
        return {"type": "regex", "value": r"\S"}
    if judge and judge.function is checks.valid_json.function:
        return {"type": "is-json"}
    return None


def left_out(cases: Sequence[Case], judges: Judges, *, has_model: bool) -> list[str]:
    """Return the names of the checks that get no assertion. The arguments are those of `promptfoo`."""
    phrases = (checks.must_include.function, checks.must_not_include.function)
    names = {name for case in cases for name in case.expectations if name not in ASSERTED}
    names -= set(RUBRICS) if has_model else set()
    for case in cases:
        for name in case.criteria:
            judge = judges.get(name)
            has_phrases = isinstance(judge, Check) and judge.function in phrases and case.expectations
            if not has_phrases and not assertion_for(judge, case):
                names.add(name)
    return sorted(names)
