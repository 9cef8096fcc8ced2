"""How well topics follow the intents of unseen turns: `python -m tests.benchmarks.topics`."""

import random
import time
from collections import Counter
from math import log

from monitor.training.signals.corpus import records
from monitor.turns.topics.clusters import learn
from tests.support.needs import SHARED


def entropy(values):
    return -sum(count / len(values) * log(count / len(values)) for count in Counter(values).values())


for name in ("bitext_support_en", "banking77_en", "clinc150_en"):
    rows = records(SHARED / f"data/intents/{name}.jsonl")
    random.Random(0).shuffle(rows)
    turns = [(row["id"], row["text"]) for row in rows]
    started = time.process_time()
    topics, learned = learn(turns[:3000]), time.process_time()
    found, intents = [topics.of(text) for _, text in turns[3000:]], [row["intent"] for row in rows[3000:]]
    each = (time.process_time() - learned) / len(found)
    apart = entropy(found) + entropy(intents)
    mutual = 2 * (1 - entropy(list(zip(found, intents, strict=True))) / apart)
    print(f"{name}: NMI {mutual:.2f}; learned in {learned - started:.1f} s, {1000 * each:.2f} ms a turn")
    print("   ", "; ".join(topics.names[:6]))
