"""Measures the grouping of near-duplicates: `python -m tests.benchmarks.grouping FOLDER [SEED]`.

The folder holds `*_en.jsonl` files of `{text, intent}` rows.
"""

import json
import random
import resource
import sys
import time
from collections import Counter
from pathlib import Path

from monitor.golden.harvest.duplicates import leaders_of
from monitor.golden.harvest.groups import Occurrence, problems_of
from monitor.golden.harvest.ranking import pick
from monitor.golden.harvest.request import wording_of
from tests.support.variations import with_typo


def accuracy(rows, chance):
    """A merge is a row that joins the group of an earlier one."""
    wordings = [wording_of((), row["text"]) for row in rows]
    leaders, first, merges, wrong = leaders_of(Counter(wordings)), {}, 0, 0
    for row, wording in zip(rows, wordings, strict=True):
        head = first.setdefault(leaders[wording], row)
        merges += head is not row
        wrong += head["intent"] != row["intent"]
    typed = [row["text"] for row in rows if any(map(str.isalpha, row["text"]))]
    pairs = [(wording_of((), text), wording_of((), with_typo(text, chance))) for text in chance.sample(typed, 1000)]
    leaders = leaders_of(Counter([*wordings, *(variant for _, variant in pairs)]))
    return merges, wrong, sum(leaders[text] == leaders[variant] for text, variant in pairs) / len(pairs)


def speed(texts, chance, count=100_000):
    """Half are a text with a typo, and half two texts joined, which are nearly all distinct."""
    inputs = [
        with_typo(chance.choice(texts) + " ok", chance) if index % 2 else " ".join(chance.sample(texts, 2))
        for index in range(count)
    ]
    start = time.process_time()
    problems = problems_of([Occurrence(i, i, wording_of((), text), "answered", "", 3) for i, text in enumerate(inputs)])
    pick(problems, [], 20)
    return len(problems), time.process_time() - start


if __name__ == "__main__":
    chance, texts = random.Random(sys.argv[2] if len(sys.argv) > 2 else "1"), []
    for path in sorted(Path(sys.argv[1]).glob("*_en.jsonl")):
        rows = [json.loads(line) for line in path.read_bytes().splitlines()]
        texts += [row["text"] for row in rows]
        print("{}: {} merges, {} across intents; {:.1%} of typos merge".format(path.stem, *accuracy(rows, chance)))
    print("100,000 failures: {} groups in {:.1f} s of CPU".format(*speed(texts, chance)), end=", ")
    print(f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10} MB")
