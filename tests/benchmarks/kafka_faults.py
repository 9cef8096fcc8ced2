"""Collector, broker, two workers and PostgreSQL: kills a worker, pauses the broker and restarts the database.

python -m tests.benchmarks.kafka_faults [--turns 1500]
"""

import argparse
import random
import signal
import tempfile
import time
from contextlib import ExitStack, closing
from pathlib import Path

from monitor.ingest.kafka.progress import kafka_status
from tests.benchmarks.load import send, traffic
from tests.support import brokers, postgres
from tests.support.processes import Cli, eventually
from tests.support.watch import Watch

KEY = "one for both"
PATIENCE = 600


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--turns", type=int, default=1500)
    options, seed = parser.parse_args(), random.randrange(10**6)
    traffic.SPANS_PER_REQUEST = 32
    bodies, turns, spans = traffic.build(options.turns, seed=seed)
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        database, broker = stack.enter_context(postgres.running()), stack.enter_context(brokers.own_broker())
        topic = broker.new_topic(partitions=4)
        url = stack.enter_context(brokers.collector(broker, topic))
        settings = {"database_url": database.new_database(), "key": KEY, "kafka": broker.settings(topic)}
        cli = stack.enter_context(closing(Cli(folder)))
        cli.configure(**settings)
        workers = [cli.start("worker")[0] for _ in range(2)]
        disturbed = stack.enter_context(closing(Watch(folder / "reader", **settings)))
        eventually(lambda: kafka_status(disturbed.monitor)["state"] == "consuming", PATIENCE)

        def kill_a_worker():
            workers[0].kill()
            workers[0] = cli.start("worker")[0]

        def pause_the_broker():
            broker.process.send_signal(signal.SIGSTOP)
            time.sleep(15)
            broker.process.send_signal(signal.SIGCONT)

        def restart_the_database():
            database.stop()
            time.sleep(15)
            database.start()

        faults = random.Random(seed).sample([kill_a_worker, pause_the_broker, restart_the_database], 3)
        for number, fault in enumerate(faults):
            _send_with_fault(url, bodies[number::3], fault, disturbed)
        eventually(lambda: disturbed.status()["spans"] >= spans, PATIENCE)
        eventually(lambda: kafka_status(disturbed.monitor)["lag"] == 0, PATIENCE)
        for worker in workers:
            worker.terminate()
        assert [worker.wait(60) for worker in workers] == [0, 0]

        calm = stack.enter_context(closing(Watch(folder / "calm", key=KEY)))
        for body in bodies:
            calm.send_otlp(body).raise_for_status()
        for watch in (disturbed, calm):
            watch.monitor.now = lambda: time.time_ns() // 1000
            watch.run()
            assert (watch.status()["spans"], watch.status()["turns"]) == (spans, turns), watch.status()
        assert disturbed.items("report", by="tag") == calm.items("report", by="tag")
    print(f"seed {seed}: all {spans} spans of {turns} turns are there once, and the reports are equal")


def _send_with_fault(url, bodies, fault, watch):
    """The fault comes while the first half is being stored, and the second half is sent right after it."""
    before, half = watch.status()["spans"], len(bodies) // 2
    send(url, bodies[:half])
    eventually(lambda: watch.status()["spans"] > before, PATIENCE)
    print(f"{fault.__name__.replace('_', ' ')}, with {watch.status()['spans']} spans stored", flush=True)
    fault()
    send(url, bodies[half:])


if __name__ == "__main__":
    main()
