"""Offers a server several times what it can store, and watches its answers and memory.

python -m tests.benchmarks.overload [--spans-per-second 15000]
"""

import argparse
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import httpx

from tests.benchmarks.load import megabytes_used, traffic
from tests.support.crashes import PROTOBUF
from tests.support.processes import Cli


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--spans-per-second", type=int, default=15_000)
    gap = traffic.SPANS_PER_REQUEST / parser.parse_args().spans_per_second
    bodies = [body for seed in range(1, 6) for body in traffic.build(9000, seed=seed)[0]]
    with tempfile.TemporaryDirectory() as folder, closing(Cli(Path(folder))) as cli, ThreadPoolExecutor(200) as pool:
        server, answers, memory = cli.serve(), [], 0
        client = httpx.Client(base_url=server.url, headers=PROTOBUF, timeout=60, limits=httpx.Limits())
        for number, body in enumerate(bodies):
            answers.append(pool.submit(client.post, "/v1/traces", content=body))
            time.sleep(gap)
            if number % 20 == 0:
                memory = max(memory, megabytes_used(server.process.pid))
        for command in ("report", "harvest"):
            cli.run(command)
        print("answers:", dict(Counter(answer.result().status_code for answer in answers)), f"peak {memory:.0f} MB")
        print("afterwards:", client.post("/v1/traces", content=bodies[-1]).status_code, "exit code:", server.stop())


if __name__ == "__main__":
    main()
