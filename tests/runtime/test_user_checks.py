import pytest

from monitor.runtime import user_checks
from tests.support.processes import is_running

CHECKS = """
import os, pathlib, re

def risky(turn, folder: str):
    print("a check may print")
    if turn.input == "hang":
        pathlib.Path(folder, "pid").write_text(str(os.getpid()))
        re.match("(a+)+$", "a" * 99 + "!")
    if turn.input == "exit":
        os._exit(3)
    return turn.input == "good"
"""


@pytest.fixture
def checked(open_watch, tmp_path):
    (tmp_path / "checks.py").write_text(CHECKS)
    judges = [{"check": f"{tmp_path}/checks.py:risky", "folder": str(tmp_path)}, {"check": "answered"}]
    return open_watch(judges=judges, check_timeout_seconds=2)


def turns(*inputs):
    return [{"id": f"t{number}", "input": text, "output": "Yes"} for number, text in enumerate(inputs)]


def test_a_check_that_hangs_or_exits_is_ended_and_the_rest_goes_on(checked, tmp_path):
    (tmp_path / "checks.py").write_text("An edit must not reach a process that is running.")
    checked.ingest(turns("good", "hang", "bad", "exit", "good"))
    verdicts = [checked.verdicts(f"t{number}") for number in range(5)]
    assert [verdict["risky"] for verdict in verdicts] == ["pass", "error", "fail", "error", "pass"]
    assert {verdict["answered"] for verdict in verdicts} == {"pass"}
    assert not is_running(int((tmp_path / "pid").read_text()))
    assert {cause["detail"] for cause in checked.problems()["stopped_checks"]["causes"]} == {
        "risky timed out after 2 s (check_timeout_seconds)",
        "risky ended its process with code 3",
    }


def test_a_check_that_is_stopped_every_time_is_paused(checked, monkeypatch):
    monkeypatch.setattr(user_checks, "MAX_STRIKES", 2)
    checked.ingest(turns(*["exit"] * 30))
    assert checked.rate("risky")["errors"] == 30
    assert sorted(cause["count"] for cause in checked.problems()["stopped_checks"]["causes"]) == [2, 28]
