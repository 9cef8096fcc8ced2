from importlib.metadata import version

import pytest

from tests.support.in_process import turnwatch


def test_init_writes_settings_that_pass_the_doctor_and_never_overwrites(tmp_path):
    assert turnwatch(tmp_path, "init").code == 0
    assert turnwatch(tmp_path, "doctor").code == 0
    (tmp_path / "turnwatch.yaml").write_text("# mine")
    again = turnwatch(tmp_path, "init")
    assert (again.code, "exists" in again.stderr, (tmp_path / "turnwatch.yaml").read_text()) == (2, True, "# mine")


def test_version(tmp_path):
    assert turnwatch(tmp_path, "--version").stdout == f"turnwatch {version('turnwatch')}\n"


@pytest.mark.parametrize("command", [[], ["serve"], ["labels", "import"]])
def test_help_is_shown_as_a_flag(tmp_path, command):
    shown = turnwatch(tmp_path, *command, "--help").stdout
    assert "Show this message" in shown and "<bool>" not in shown
