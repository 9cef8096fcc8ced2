"""Steady load into one project on PostgreSQL: whether backlog, memory and CPU stay flat, and how soon a drop alerts.

    python -m tests.benchmarks.sustained [--rate 600] [--minutes 20] [--workers 0]

It prints a line for each tenth of the run. After that the load goes on, with a fifth of the turns failing, until the
drop's notice arrives. If the machine cannot carry the rate, `turns_per_s` is lower or the backlog grows.
"""

import argparse
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from statistics import mean

from tests.benchmarks.live_traffic import LiveTraffic
from tests.benchmarks.load import LockWaits, cpu_seconds, megabytes_used, show, traffic
from tests.support import postgres, servers
from tests.support.processes import Cli
from tests.support.side_by_side import count_deadlocks

TURNS_PER_REQUEST = 180  # About the 512 spans that the OpenTelemetry SDKs send at once.
CONNECTIONS, PERIODS = 4, 10
USUAL_FAILURES, PLANTED_FAILURES, LONGEST_WAIT_SECONDS = 0.02, 0.2, 300


class Sender:
    def __init__(self, rate):
        self._rate, self._per_request = rate, min(TURNS_PER_REQUEST, rate)
        self.source, self._waits = LiveTraffic(self._per_request, 60 * rate), []
        self.source.failure_rate = USUAL_FAILURES

    @property
    def acknowledged(self):
        return len(self._waits) * self._per_request

    def slowest_since(self, acknowledged):
        return max(self._waits[acknowledged // self._per_request :], default=0)

    @contextmanager
    def sending(self, url):
        bodies, lock, done, due = self.source.bodies(), threading.Lock(), threading.Event(), time.monotonic()

        def send():
            nonlocal due
            while True:
                with lock:
                    if done.wait(max(0, due - time.monotonic())):
                        return
                    body, due = next(bodies), due + self._per_request / self._rate
                self._waits.append(traffic.post(url, body, {}))

        with ThreadPoolExecutor(CONNECTIONS) as pool:
            connections = [pool.submit(send) for _ in range(CONNECTIONS)]
            try:
                yield
            finally:
                done.set()
            for connection in connections:
                connection.result()


def measure_period(seconds, server, sender, pids, database_pid):
    def totals():
        spent = (sum(map(cpu_seconds, pids)), cpu_seconds(database_pid), time.process_time())
        return time.monotonic(), sender.acknowledged, *spent

    before, backlogs = totals(), []
    while (left := before[0] + seconds - time.monotonic()) > 0:
        time.sleep(min(5, left))
        backlogs.append(server.status()["backlog"])
    elapsed, turns, *cpu = (now - then for now, then in zip(totals(), before, strict=True))
    names = ("cpu_ms_per_turn", "postgres_ms_per_turn", "sender_ms_per_turn")
    return {
        "turns_per_s": turns / elapsed,
        "backlog": round(mean(backlogs)),
        "megabytes": round(sum(map(megabytes_used, pids))),
        **{name: 1000 * spent / max(1, turns) for name, spent in zip(names, cpu, strict=True)},
        "slowest_request_s": sender.slowest_since(before[1]),
    }


def seconds_to_alert(sender, webhook):
    earlier, planted = len(webhook.requests), time.monotonic()
    sender.source.failure_rate = PLANTED_FAILURES
    while time.monotonic() < planted + LONGEST_WAIT_SECONDS:
        notices = (request.json for request in webhook.requests[earlier:])
        if any((notice["event"], notice.get("kind")) == ("firing", "drop") for notice in notices):
            return time.monotonic() - planted
        time.sleep(0.2)
    return None


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rate", type=int, default=600, help="turns a second")
    parser.add_argument("--minutes", type=float, default=20)
    parser.add_argument("--workers", type=int, default=0, help="`worker` processes beside the server")
    options = parser.parse_args()
    sender = Sender(options.rate)
    with ExitStack() as stack:
        database, webhook = stack.enter_context(postgres.running(fsync=True)), stack.enter_context(servers.Recorder())
        cli = stack.enter_context(closing(Cli(Path(stack.enter_context(tempfile.TemporaryDirectory())))))
        url, names = database.new_database(), [f"worker{n}" for n in range(options.workers)]
        cli.configure(database_url=url, key="one for all", alerts={"channels": [{"webhook": webhook.url}]})
        server = cli.serve()
        for name in names:
            cli.env["PGAPPNAME"] = name
            cli.start("worker")
        pids = [process.pid for process in cli.processes]
        database_pid = int((database.folder / "postmaster.pid").read_text().split()[0])
        waits = stack.enter_context(LockWaits(url, names)) if names else None
        with sender.sending(f"{server.url}/v1/traces"):
            periods = []
            for number in range(1, PERIODS + 1):
                periods.append(measure_period(options.minutes * 60 / PERIODS, server, sender, pids, database_pid))
                show(f"until minute {options.minutes * number / PERIODS:g}", periods[-1])
            before_the_drop = [(alert["kind"], alert["summary"]) for alert in server.items("alerts")]
            alert_seconds = seconds_to_alert(sender, webhook)
        status = server.drained(3600)
        # The first tenth fills the caches.
        for name, own in (("second to fourth tenth", periods[1:4]), ("last three tenths", periods[-3:])):
            show(name, {key: float(mean(period[key] for period in own)) for key in own[0]})
        figures = {"seconds_to_alert": alert_seconds, "alerts_before_the_drop": before_the_drop}
        figures |= {"turns": status["turns"], "deadlocks": count_deadlocks(url)}
        figures |= {"problems": [problem["name"] for problem in status["problems"]]}
        show("whole run", figures | ({"lock_wait_percent": waits.percent} if waits else {}))
        assert status["turns"] == sender.acknowledged


if __name__ == "__main__":
    main()
