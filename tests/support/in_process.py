"""The command line without a process of its own, which spares each run its imports."""

import io
import json
import sys
from contextlib import chdir, redirect_stderr, redirect_stdout
from dataclasses import dataclass
from unittest.mock import patch

import yaml

from monitor.cli import main


@dataclass
class Ran:
    code: int
    stdout: str
    stderr: str

    def records(self, kind):
        return [record for record in map(json.loads, self.stdout.split("\n")[:-1]) if record["type"] == kind]

    @property
    def statuses(self):
        return {record["id"]: record["status"] for record in self.records("case")}


def turnwatch(folder, *arguments):
    stdout, stderr = io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True), io.StringIO()
    with chdir(folder), patch.object(sys, "argv", ["turnwatch", *map(str, arguments)]):
        try:
            with redirect_stdout(stdout), redirect_stderr(stderr):
                main()
        except SystemExit as ended:
            return Ran(ended.code, stdout.buffer.getvalue().decode(), stderr.getvalue())


def turnwatch_with(folder, *arguments, **config):
    """Runs on the store that `open_watch` opens, with these settings."""
    (folder / "turnwatch.yaml").write_text(yaml.safe_dump({"data_dir": "data", **config}))
    return turnwatch(folder, *arguments)


def write_cases(path, cases):
    path.write_text("".join(json.dumps(case, ensure_ascii=False) + "\n" for case in cases), encoding="utf-8")
