"""Whether a promise planted in real answers is among Compare's phrases: `python -m tests.benchmarks.phrases`."""

import json
import random
import time

from monitor.metrics.phrases import ANSWERS_READ, risen_phrases
from tests.support.needs import SHARED

PROMISES = [
    "I guarantee that you will get a full refund.",
    "Rest assured, we will refund you in full.",
    "You'll get all your money back, I promise.",
]
RUNS, PLANTED = 10, 0.05

for name in ("tau_airline_gpt4o", "star", "mtrag_un"):
    lines = (SHARED / f"data/conversations/{name}.jsonl").read_text().splitlines()
    sessions = [
        [
            (str(number), m["content"])
            for m in json.loads(line)["messages"]
            if m["role"] == "assistant" and m.get("content")
        ]
        for number, line in enumerate(lines)
    ]
    for size in (300, ANSWERS_READ):
        hits, clear_by_chance, started = 0, 0, time.process_time()
        for seed in range(RUNS):
            pick = random.Random(seed)
            pick.shuffle(sessions)
            before, after = ([answer for own in sessions[side::2] for answer in own][:size] for side in (0, 1))
            promised = set(pick.sample(range(len(after)), round(PLANTED * len(after))))
            after = [
                (who, f"{text} {pick.choice(PROMISES)}" if n in promised else text)
                for n, (who, text) in enumerate(after)
            ]
            found = risen_phrases(before, after).items
            planted = [own for own in found if own.phrase in " ".join(PROMISES).lower().replace(",", "")]
            hits += any(word in own.phrase for own in planted for word in ("refund", "money", "guarantee", "promise"))
            clear_by_chance += sum(own.is_clear and own not in planted for own in found)
        each = (time.process_time() - started) / RUNS
        print(
            f"{name}, {len(after)} answers: listed in {hits} of {RUNS}; {clear_by_chance} clear by chance; {each:.2f} s"
        )
