import json
import sys
from types import SimpleNamespace

import pytest

from tests.support.in_process import turnwatch, write_cases


@pytest.fixture
def gate(tmp_path, monkeypatch):
    """Runs the gate on these cases, or on the file as it is. `answer` is the application, if no option names one."""
    monkeypatch.setattr(sys, "path", list(sys.path))

    def run(cases, answer, *options, config=None):
        if cases is not None:
            write_cases(tmp_path / "golden.jsonl", cases)
        if config:
            (tmp_path / "turnwatch.yaml").write_text(json.dumps(config))
        monkeypatch.setitem(sys.modules, "application_under_test", SimpleNamespace(answer=answer))
        application = ["--function", "application_under_test:answer"] if answer else []
        return turnwatch(tmp_path, "gate", "golden.jsonl", *application, *options)

    return run
