import json
import shlex
import subprocess
import sys

from tests.docs.pages import blocks
from tests.support.in_process import turnwatch
from tests.support.needs import ROOT

PAGE = ROOT / "docs/tutorial.md"


def test_the_tutorials_commands_do_what_it_says(cli, monkeypatch):
    (source,) = blocks(PAGE, "python")
    commands = [shlex.split(line) for block in blocks(PAGE, "sh") for line in block.splitlines()]
    serve, send, run_once, failures, harvest, gate, promote = commands
    monkeypatch.setenv("TURNWATCH_DATA_DIR", cli.env["TURNWATCH_DATA_DIR"])
    monkeypatch.setattr(sys, "path", list(sys.path))

    def run(command, code=0):
        ran = turnwatch(cli.folder, *command[1:])
        sys.modules.pop("parcel_bot", None)
        assert (command[0], ran.code) == ("turnwatch", code), ran.stdout + ran.stderr
        return ran.stdout

    server = cli.serve(command=serve[1])
    (bot := cli.folder / send[1]).write_text(source)
    sending = cli.env | {"OTEL_EXPORTER_OTLP_ENDPOINT": server.url}
    subprocess.run([sys.executable, *send[1:]], cwd=cli.folder, env=sending, check=True)
    run(run_once)
    (rate,) = (row for row in server.items("report") if row["judge"] == "no_step_failed")
    assert (rate["n"], rate["pass_rate"]) == (40, 0.8)
    assert "no parcel" in run(failures)
    assert [json.loads(line)["count"] for line in run([*failures, "--json"]).splitlines()] == [8]

    run(harvest)
    assert "No case guards anything" in run(gate)
    bot.write_text(source.replace("PARCELS.get(number)", "PARCELS.get(number.upper())"))
    assert "promoted (1)" in run(promote)
    bot.write_text(source)
    assert "Gate not met" in run(gate, code=1)
