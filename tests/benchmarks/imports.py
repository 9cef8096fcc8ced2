"""Imports a file of distinct turns without ids, then one ten times as long, and prints time and peak memory.

python -m tests.benchmarks.imports [--turns 10000] [--format jsonl]
"""

import argparse
import json
import os
import random
import tempfile
from pathlib import Path

from tests.support.processes import Cli

WORDS = ["order", "refund", "parcel", "where", "is", "my", "the", "late", "card", "please", "change", "size", "help"]
# What comes first, each record, what comes between two, and what comes last.
LAYOUTS = {
    "jsonl": ("", json.dumps, "\n", ""),
    "json": ("[", json.dumps, ",", "]"),
    "csv": ("input,output\n", lambda turn: ",".join(turn.values()), "\n", ""),
}


def measure(turns, format_):
    """CPU seconds and peak megabytes."""
    (start, spell, between, end), pick = LAYOUTS[format_], random.Random(1)
    with tempfile.TemporaryDirectory() as folder:
        with (path := Path(folder, f"turns.{format_}")).open("w") as file:
            for number in range(turns):
                turn = {"input": " ".join(pick.choices(WORDS, k=12)), "output": " ".join(pick.choices(WORDS, k=30))}
                file.write((between if number else start) + spell(turn))
            file.write(end)
        process, log = Cli(Path(folder)).start("ingest", path)
        _, status, usage = os.wait4(process.pid, 0)
        assert status == 0 and f"{turns:,} new" in log.read_text(), log.read_text()
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--turns", type=int, default=10_000)
    parser.add_argument("--format", choices=LAYOUTS, default="jsonl")
    options = parser.parse_args()
    for turns in (1, options.turns, options.turns * 10):
        seconds, megabytes = measure(turns, options.format)
        print(f"{turns:>9,} turns: {seconds:6.1f} s of CPU, {megabytes:4.0f} MB at the peak", flush=True)


if __name__ == "__main__":
    main()
