import pytest

from tests.support.in_process import turnwatch, write_cases
from tests.support.tricky_cases import CASES


@pytest.fixture
def export(tmp_path):
    """Exports the cases, and returns the file."""

    def run(format_, name, *options, cases=CASES):
        write_cases(tmp_path / "golden.jsonl", cases)
        ran = turnwatch(tmp_path, "export", "golden.jsonl", "--format", format_, "--out", name, *options)
        assert ran.code == 0, ran.stderr
        return tmp_path / name

    return run
