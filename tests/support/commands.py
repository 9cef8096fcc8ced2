"""The command line in this process, which spares the seconds that a new one spends on imports."""

import pytest
import yaml
from typer.testing import CliRunner

from monitor.cli import app


@pytest.fixture
def run_command(tmp_path, monkeypatch):
    """Runs `turnwatch` on the store that `open_watch` opens. An InputError is raised as it is."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, **config):
        (tmp_path / "turnwatch.yaml").write_text(yaml.safe_dump({"data_dir": "data", **config}))
        return CliRunner().invoke(app, arguments, catch_exceptions=False)

    return run
