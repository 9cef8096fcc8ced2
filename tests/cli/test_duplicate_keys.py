from contextlib import closing

import pytest

from monitor.config.loading import load_config
from monitor.core.projects import ALL_PROJECTS
from monitor.diagnostics.status import status
from monitor.runtime.context import Monitor
from tests.support.in_process import turnwatch


def test_a_second_judges_key_loads_with_a_warning_and_fails_the_doctor(tmp_path, caplog, monkeypatch):
    (tmp_path / "turnwatch.yaml").write_text("judges:\n  - check: answered\njudges:\n  - check: no_step_failed\n")
    warning = "'judges' is given twice, on lines 1 and 3"
    monkeypatch.chdir(tmp_path)
    with closing(Monitor.open(load_config())) as monitor:
        (problem,) = status(monitor, ALL_PROJECTS)["problems"]
    assert warning in caplog.text
    doctor = turnwatch(tmp_path, "doctor")
    assert (warning in problem["detail"], warning in doctor.stdout, doctor.code) == (True, True, 1)


@pytest.mark.parametrize(
    ("text", "keys"),
    [
        ("sampling: {rate: 0.1, rate: 0.2}", ["sampling.rate"]),
        ("judges:\n  - &first {check: answered, name: one}\n  - {<<: *first, name: two}", []),
        ("", []),
    ],
)
def test_a_key_is_a_duplicate_at_any_depth_but_not_where_it_overrides_a_merge(tmp_path, text, keys):
    (tmp_path / "turnwatch.yaml").write_text(text)
    assert [warning.split("'")[1] for warning in load_config(tmp_path / "turnwatch.yaml").duplicate_keys] == keys
