"""A monitor in this process, on a clock that the test moves, driven through its HTTP API."""

from datetime import UTC, datetime

from fastapi.testclient import TestClient

from monitor import pipeline
from monitor.config import Config
from monitor.core import clock
from monitor.runtime import runner
from monitor.runtime.context import Monitor
from monitor.web.app import create_app

NOW = clock.micros(datetime(2026, 12, 1, 12, tzinfo=UTC))


class Watch:
    def __init__(self, data_dir, **config):
        self.now = NOW
        self.monitor = Monitor.open(Config.model_validate({"data_dir": data_dir, **config}), lambda: self.now)
        self.http = TestClient(create_app(self.monitor), base_url="http://127.0.0.1:4318", client=("127.0.0.1", 1))

    def close(self):
        self.monitor.close()

    def post(self, name, records):
        self.now += clock.SECOND
        response = self.http.post(f"/api/v1/{name}", json=records)
        assert response.is_success, response.text
        return response.json()

    def send_otlp(self, body):
        self.now += clock.SECOND
        return self.http.post("/v1/traces", content=body, headers={"content-type": "application/x-protobuf"})

    def run(self):
        """As `run-once`. Fails if a job crashed."""
        pipeline.run_once(self.monitor)
        assert "failed_jobs" not in self.problems()

    def tick(self, seconds):
        """Move the clock, then do only what a server would do by then."""
        self.now += int(seconds * clock.SECOND)
        while any(runner.step(self.monitor, job) for job in pipeline.PIPELINE):
            pass

    def ingest(self, turns):
        self.post("turns", turns)
        self.run()

    def items(self, name, **query):
        found, cursor = [], {}
        while True:
            response = self.http.get(f"/api/v1/{name}", params=query | cursor)
            assert response.is_success, response.text
            found += response.json()["items"]
            if response.json()["next"] is None:
                return found
            cursor = {"cursor": response.json()["next"]}

    def turn(self, id_):
        return self.http.get(f"/api/v1/turns/{id_}").json()

    def verdicts(self, id_):
        return {verdict["judge"]: verdict["status"] for verdict in self.turn(id_)["verdicts"]}

    def rate(self, judge, **query):
        (row,) = (row for row in self.items("report", **query) if row["judge"] == judge)
        return row

    def status(self):
        return self.http.get("/api/v1/status").json()

    def problems(self):
        return {problem["name"]: problem for problem in self.status()["problems"]}
