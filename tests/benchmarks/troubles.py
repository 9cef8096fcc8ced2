"""What troublesome input costs: `python -m tests.benchmarks.troubles`. Times are of CPU."""

import resource
import tempfile
import time
import zlib
from contextlib import closing, contextmanager
from pathlib import Path

from monitor.core.clock import MINUTE
from monitor.store import queues, work
from tests.support.traffic import distinct_turns
from tests.support.watch import Watch


@contextmanager
def warm_watch():
    with tempfile.TemporaryDirectory() as folder, closing(Watch(Path(folder))) as watch:
        watch.ingest(distinct_turns(3, name="warm"))
        yield watch


@contextmanager
def timed(name):
    started, peak = time.process_time(), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    yield
    growth = (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - peak) >> 10
    print(f"{name}: {time.process_time() - started:.2f} s, peak memory +{growth} MB", flush=True)


def packed(head, item, tail=b""):
    """60 MB of one item, gzipped without ever being in memory whole."""
    stream = zlib.compressobj(wbits=31)
    pieces = [head, *[item * (1_000_000 // len(item))] * 60, tail]
    return b"".join(map(stream.compress, pieces)) + stream.flush()


def heads(*fields):
    """The starts of nested protobuf fields, outermost first, around 60 MB."""
    head = b""
    for field in reversed(fields):
        size = 60_000_000 + len(head)
        head = bytes([field << 3 | 2, *(size >> shift & 127 | 128 for shift in (0, 7, 14)), size >> 21]) + head
    return head


def empty_things():
    with warm_watch() as watch:
        for name, kind, body in (
            ("empty spans", "x-protobuf", packed(heads(1, 2), b"\x12\0")),
            ("empty attributes", "x-protobuf", packed(heads(1, 2, 2), b"\x4a\0")),
            (
                "empty spans in JSON",
                "json",
                packed(b'{"resourceSpans":[{"scopeSpans":[{"spans":[', b"{},", b"{}]}]}]}"),
            ),
        ):
            with timed(f"{len(body) >> 10} KB of {name}"):
                headers = {"content-type": f"application/{kind}", "content-encoding": "gzip"}
                assert watch.http.post("/v1/traces", content=body, headers=headers).status_code == 413


def lost_leases():
    for losses in (0, 2):
        with warm_watch() as watch:
            watch.post("turns", distinct_turns(1400))
            for _ in range(losses):
                watch.now += MINUTE
                now = watch.now
                with watch.monitor.store.write() as db:
                    while work.claim(db, queues.SETTLE, now=now, due_by=now, until=now + 1, limit=400, isolate=True):
                        pass
            watch.now += MINUTE
            with timed(f"1,400 turns after {losses} lost leases"):
                watch.run()


def environments():
    for count in (50, 500):
        with warm_watch() as watch, timed(f"1,000 turns in {count} environments"):
            watch.ingest([turn | {"environment": f"e{n % count}"} for n, turn in enumerate(distinct_turns(1000))])


if __name__ == "__main__":
    empty_things()
    lost_leases()
    environments()
