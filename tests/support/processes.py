"""The real command line, in processes of its own."""

import json
import os
import re
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import httpx

from tests.support.needs import ROOT


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def eventually(condition, seconds=90):
    """Return the condition's first true value. The limit only ends a test that would hang."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.1)
    return value


def family_of(pid):
    """A process and all its descendants, on Linux."""
    children = (child for task in Path(f"/proc/{pid}").glob("task/*/children") for child in task.read_text().split())
    return [pid, *(descendant for child in children for descendant in family_of(int(child)))]


def is_running(pid):
    with suppress(OSError):
        return "zombie" not in Path(f"/proc/{pid}/status").read_text()
    return False


class Server:
    def __init__(self, process, log):
        self.process, self.log = process, log

        def address():
            assert process.poll() is None, log.read_text()
            return re.search(r"is at (http://\S+\d)", log.read_text())

        self.url = eventually(address)[1]
        self.http = httpx.Client(base_url=self.url, timeout=60)

    def status(self):
        return self.http.get("/api/v1/status").json()

    def items(self, name, **query):
        return self.http.get(f"/api/v1/{name}", params=query).json()["items"]

    def drained(self, seconds=90):
        return eventually(lambda: (status := self.status())["backlog"] == 0 and status, seconds)

    def stop(self):
        self.process.terminate()
        return self.process.wait(60)


class Cli:
    """Runs `turnwatch` in a folder, whose `data` holds the store: the one that `open_watch` opens."""

    def __init__(self, folder):
        self.folder, self.processes = folder, []
        self.command = [sys.executable, "-m", "monitor"]
        self.env = {name: value for name, value in os.environ.items() if not name.startswith("TURNWATCH_")}
        self.env |= {"TURNWATCH_DATA_DIR": str(folder / "data"), "PYTHONPATH": str(ROOT)}

    def configure(self, **settings):
        (self.folder / "turnwatch.yaml").write_text(json.dumps(settings))

    def run(self, *arguments, stdin="", code=0):
        command = [*self.command, *map(str, arguments)]
        result = subprocess.run(command, cwd=self.folder, env=self.env, input=stdin, capture_output=True, text=True)
        assert result.returncode == code, result.stderr
        assert "Traceback" not in result.stderr, result.stderr
        return result

    def json(self, *arguments, **options):
        return [json.loads(line) for line in self.run(*arguments, "--json", **options).stdout.split("\n") if line]

    def start(self, *arguments):
        """Returns the process and the file that gets its output."""
        log = self.folder / f"process-{len(self.processes)}.log"
        with log.open("w") as output:
            command = [*self.command, *map(str, arguments)]
            self.processes.append(
                subprocess.Popen(command, cwd=self.folder, env=self.env, stdout=output, stderr=output, process_group=0)
            )
        return self.processes[-1], log

    def serve(self, *arguments, command="serve", port=0):
        return Server(*self.start(command, "--port", port, *arguments))

    def close(self):
        for process in self.processes:
            process.terminate()
        for process in self.processes:
            try:
                process.wait(30)
            except subprocess.TimeoutExpired:
                process.kill()
