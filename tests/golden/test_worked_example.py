import sys

from exporters import read_cases
from tests.docs.pages import blocks
from tests.support.in_process import turnwatch, write_cases
from tests.support.needs import ROOT

GATE = ("gate", "golden.jsonl", "--function", "shop_agent.py:answer", "--split", "all", "--promote")


def test_a_fault_of_a_real_agent_becomes_a_guard_that_catches_its_return(watch, run_command, tmp_path, monkeypatch):
    (broken,) = (code for code in blocks(ROOT / "docs/gate.md", "python") if code.startswith("# shop_agent.py"))
    fixed, golden = broken.replace("key = order", 'key = order.removeprefix("#")'), tmp_path / "golden.jsonl"
    monkeypatch.setattr(sys, "path", list(sys.path))

    def gate(source):
        (tmp_path / "shop_agent.py").write_text(source)
        ran = turnwatch(tmp_path, *GATE)
        del sys.modules["shop_agent"]
        return ran.code, ran.stdout, read_cases(golden)[0].known_failure

    production = {}
    exec(broken, production)
    watch.ingest([production["answer"]({"input": text}) for text in ("Cancel 1042", "Please cancel order #1042")])
    assert "1 of 1 fail on their recorded bad answer" in run_command("harvest").stdout
    (case,) = (case.record() for case in read_cases(golden))
    assert case["failed_calls"] == [{"name": "cancel", "arguments": {"order": "#1042"}}]
    write_cases(golden, [case | {"expected_state": {"1042": "cancelled"}}])

    code, report, is_known = gate(broken)
    assert (code, is_known) == (0, True) and "No case guards anything" in report
    code, report, is_known = gate(fixed)
    assert (code, is_known) == (0, False) and "promoted (1)" in report
    assert gate(fixed)[1].endswith("Gate met.\n")
    code, report, _ = gate(broken)
    assert code == 1 and "Gate not met: 1 case failed." in report
