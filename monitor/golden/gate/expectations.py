"""The checks that a case spells out itself. They need no configuration, and see the answer as it was given."""

from exporters.case import Case
from judges import Turn, Verdict, checks
from monitor.golden.gate.replies import ApplicationReply


def verdict_on(name: str, case: Case, reply: ApplicationReply) -> Verdict:
    """`name` is one of the case's expectations."""
    turn = reply.turn
    match name:
        case "must_include":
            return _says(turn, case.must_include)
        case "must_not_include":
            return checks.must_not_include(turn, phrases=case.must_not_include)
        case "should_refuse":
            return (checks.refuses if case.should_refuse else checks.no_refusal)(turn)
        case "expected_tools":
            if not reply.reported:
                return Verdict.failed("the reply is plain text; only a turn record can show tool calls")
            return checks.called_tools(turn)
        case "source":
            return _drew_on(case.source, reply)
        case _:
            if checks.exact_match(turn) or _says(turn, (str(case.expected).rstrip(".! ") or str(case.expected),)):
                return Verdict.passed()
            return Verdict.failed("the answer lacks the expected one, word for word; a model would compare meanings")


def _says(turn: Turn, phrases: tuple[str, ...]) -> Verdict:
    return checks.must_include(turn, phrases=phrases) if turn.output else Verdict.failed("no answer")


def _drew_on(sources: tuple[str, ...], reply: ApplicationReply) -> Verdict:
    if "documents" not in reply.reported:
        cited = checks.must_include(reply.turn, phrases=sources, any_of=True)
        return cited or Verdict.skipped("the reply lists no documents")
    if any(checks.retrieved_source(reply.turn, sources=source) for source in sources):
        return Verdict.passed()
    return Verdict.failed(f"{' or '.join(sources)} was not retrieved")
