"""A run as JUnit XML. Many CI systems fail a build on any failure in it, so it has one only if the gate is not met."""

import re
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from monitor.golden.gate.decision import GateOutcome
from monitor.golden.gate.report import headline
from monitor.golden.gate.results import Result, results_of_guards

NOT_XML = re.compile("[^\t\n\r\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")


def junit(outcome: GateOutcome, name: str) -> bytes:
    """Return the run as a JUnit test suite called `name`."""
    suites = Element("testsuites")
    suite = SubElement(suites, "testsuite", name=name)
    for result in outcome.results:
        seconds = f"{result.attempts[0].latency_ms / 1000:.3f}"
        group = result.case.category or min(result.case.tags, default="golden")
        test = SubElement(suite, "testcase", classname=group, name=result.case.id, time=seconds)
        if mark := _mark(result, is_met=not outcome.objections):
            SubElement(test, mark[0], message=mark[1]).text = f"input: {result.case.input}"
    if outcome.objections and suite.find("*/failure") is None and suite.find("*/error") is None:
        SubElement(SubElement(suite, "testcase", classname="gate", name="gate"), "failure", message=headline(outcome))
    elif not outcome.objections and not results_of_guards(outcome.results):
        SubElement(SubElement(suite, "testcase", classname="gate", name="gate"), "skipped", message=headline(outcome))
    suite.set("tests", str(len(suite)))
    for attribute, tag in (("failures", "failure"), ("errors", "error"), ("skipped", "skipped")):
        suite.set(attribute, str(len(suite.findall(f"*/{tag}"))))
    indent(suites)
    return NOT_XML.sub(" ", tostring(suites, encoding="unicode", xml_declaration=True)).encode() + b"\n"


def _mark(result: Result, *, is_met: bool) -> tuple[str, str] | None:
    status = result.status()
    if status == "pass":
        return None
    if result.case.known_failure:
        return "skipped", f"known failure: {result.why}"
    if status == "unchecked" or (status == "flaky" and result.reruns):
        return "skipped", f"{status}: {result.why}"
    if is_met:
        return "skipped", f"failed, within the gate's limits: {result.why}"
    return "error" if status == "error" else "failure", result.why
