"""Fills a store with a month of made-up turns: `python -m tests.benchmarks.fill FOLDER [--turns N]`.

It writes through the store's own functions, but skips scrubbing, judging and the queues, so that a million turns take
minutes. Verdicts and signals are drawn at random. Every text is distinct, with words in Zipf's proportions.
"""

import argparse
import random
import time
from contextlib import closing
from itertools import accumulate, product
from pathlib import Path

from judges import Turn
from monitor.config import Config
from monitor.core import clock
from monitor.core.clock import DAY, HOUR, hour_of
from monitor.core.part import Part
from monitor.core.projects import ALL_PROJECTS
from monitor.evaluation.registry import register_judges
from monitor.metrics.rollups import recount_hour
from monitor.runtime.context import Monitor
from monitor.signals import SIGNALS
from monitor.store import counters, search, segments, signals, texts, traces, turns, verdicts
from monitor.store.verdicts import StoredVerdict

PERIOD, BATCH, TURNS_PER_SESSION, USERS = 30 * DAY, 5000, 3, 50_000
SYLLABLES = {"en": ("bdfgklmnprst", "aeiou"), "ru": ("бвгдклмнпрст", "аеоуы"), "uk": ("бвгдклмнпрст", "аеіоу")}
WORDS = {
    language: random.Random(1).sample(["".join(letters) for letters in product(*alphabets * 3)], 30_000)
    for language, alphabets in SYLLABLES.items()
}
"""By language, commonest first."""
ZIPF = list(accumulate(1 / rank for rank in range(1, 30_001)))
TAGS = [f"tag{rank}" for rank in range(20)]


def made_up(index, moment, share, chance):
    """`share` is how far through the month it is."""
    session = index // TURNS_PER_SESSION
    language = ("en", "en", "ru", "uk")[session % 4]
    words = chance.choices(WORDS[language], cum_weights=ZIPF, k=32)
    return Turn(
        id=f"{chance.getrandbits(128):032x}",
        time=clock.moment(moment),
        session_id=f"s{session}",
        user_id=f"u{session * 7919 % USERS}",
        input=" ".join(words[:10]),
        output=" ".join(words[10:]),
        tags=chance.choices(TAGS, cum_weights=ZIPF[: len(TAGS)]),
        language=language,
        release=f"v{int(share * 8)}",
        prompt=f"support@{int(share * 4)}",
        model=("gpt-4o-mini", "gpt-4.1")[session % 5 == 0],
        input_tokens=400,
        output_tokens=60,
        cost_usd=0.0001,
        latency_ms=chance.lognormvariate(7, 0.5),
    )


def part_of(turn):
    fields = {"input": turn.input, "output": turn.output}
    start = clock.micros(turn.time)
    return Part(turn.project, turn.id, "record", is_root=True, start=start, attributes=fields)


def store(db, batch, series, chance, now):
    added = traces.add_parts(db, {(turn.project, turn.id): [part_of(turn)] for turn in batch}, now)
    by_id, register, settled = {turn.id: turn for turn in batch}, segments.SegmentResolver(db), []
    for pk, part in zip(added.has_root, added.parts, strict=True):
        turn = by_id[part.trace_id]
        head = turns.TurnSummary(
            pk, 1, turn.project, turn.id, part.start, turn.session_id, register.place(turn, part.start)
        )
        settled.append((head, turn, texts.scope_of(turn.project, "trace", turn.id)))
    turns.save(db, settled, [])
    register.save()
    search.add(db, {head.pk: turn for head, turn, _ in settled})
    pks = sorted(added.has_root)
    given = [
        StoredVerdict(pk, one, "fail", "as drawn")
        if chance.random() < 0.05 / 4**rank
        else StoredVerdict(pk, one, "pass")
        for pk in pks
        for rank, one in enumerate(series)
    ]
    verdicts.save(db, given)
    signals.replace(db, {pk: {chance.choice(SIGNALS): "as drawn"} for pk in pks if chance.random() < 0.08})
    counters.add(db, {"turns": len(batch)}, now)


def fill(monitor, total, period=PERIOD):
    now, chance, series = monitor.now(), random.Random(1), list(register_judges(monitor).checks)
    start = now - period
    for first in range(0, total, BATCH):
        indexes = range(first, min(total, first + BATCH))
        batch = [made_up(index, start + period * index // total, index / total, chance) for index in indexes]
        with monitor.store.write() as db:
            store(db, batch, series, chance, now)
    with monitor.store.write() as db:
        (stream,) = (segment.pk for segment in segments.read(db, ALL_PROJECTS).values() if not segment.dimension)
        for hour in range(hour_of(start), now, HOUR):
            recount_hour(db, stream, hour).save(db)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--turns", type=int, default=1_000_000)
    arguments = parser.parse_args()
    with closing(Monitor.open(Config(data_dir=arguments.folder))) as opened:
        fill(opened, arguments.turns)
    print(f"{arguments.turns:,} turns in {time.process_time():.0f} s of CPU")
