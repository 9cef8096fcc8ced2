import subprocess
import sys
import zipfile

from tests.support.needs import ROOT
from tests.support.processes import eventually


def test_the_demo_runs_from_the_wheel_alone(cli, tmp_path):
    subprocess.run([sys.executable, "-m", "build", "--wheel", "--no-isolation", "-o", tmp_path, ROOT], check=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site")
    cli.env["PYTHONPATH"] = str(tmp_path / "site")
    demo = cli.serve(command="demo")
    eventually(lambda: [a for a in demo.items("alerts") if a["segment"] == {"tag": "billing"}], seconds=180)
    eventually(lambda: [mode for mode in demo.items("failure-modes", state="fixed") if "409" in mode["title"]], 180)
    assert "generated" in demo.http.get("/").text
    cli.env["TURNWATCH_DATA_DIR"] = demo.log.read_text().partition("TURNWATCH_DATA_DIR=")[2].split()[0]
    cli.run("harvest", "--out", "golden.jsonl")
    assert "billing" in (cli.folder / "golden.jsonl").read_text()
    assert demo.stop() == 0
