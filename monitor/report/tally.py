"""Counts one period's turns into totals.

| column | sum over a segment's turns |
|---|---|
| `turns`, `input_tokens`, `output_tokens`, `cost_usd` | as named; `costed` counts those with a known cost |
| `latency:<bin>` | turns in each latency bin |
| `signal:<name>` | turns with that signal |
| `judge:<series>:<sum>` | each field of `Sums`, and `error`, `skipped` and `pending` |
"""

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import fields
from math import log

import numpy as np

from judges.rates import Sums
from monitor.report.totals import Totals
from monitor.store.rollups import Facts

LATENCY_BIN_RATIO = 1.1


def tally(facts: Facts, sampled_series: Collection[int]) -> Totals:
    # A session's turns lie together, so that one pass can sum them.
    turns = sorted(facts.turns, key=lambda turn: (turn.session_id or "", turn.time, turn.pk))
    row_of = {turn.pk: row for row, turn in enumerate(turns)}
    columns: dict[str, np.ndarray] = defaultdict(lambda: np.zeros(len(turns)))
    members, sessions = defaultdict(list), np.zeros(len(turns), int)
    for row, turn in enumerate(turns):
        sessions[row] = (
            sessions[row - 1] if row and turn.session_id and turn.session_id == turns[row - 1].session_id else row
        )
        for segment in turn.segments:
            members[segment].append(row)
        if turn.latency_ms is not None:
            columns[f"latency:{round(log(max(turn.latency_ms, 1), LATENCY_BIN_RATIO))}"][row] = 1
    columns["turns"] += 1
    columns["costed"] += [turn.cost_usd is not None for turn in turns]
    for name in ("input_tokens", "output_tokens", "cost_usd"):
        columns[name] += [getattr(turn, name) or 0 for turn in turns]
    for pk, name in facts.signals:
        columns[f"signal:{name}"][row_of[pk]] = 1

    rows_by_outcome = defaultdict(list)
    for pk, series, status in facts.verdicts:
        rows_by_outcome[series, status].append(row_of[pk])
    weights = np.array([1 / (turn.probability or 1) for turn in turns])
    for (series, status), rows in rows_by_outcome.items():
        weight = weights[rows] if series in sampled_series else 1
        decided = {"n": 1, "w": weight, "ww": weight**2, "wy": weight * (status == "pass")}
        for name, value in decided.items() if status in ("pass", "fail") else [(status, 1)]:
            columns[f"judge:{series}:{name}"][rows] = value

    names = sorted(columns)
    matrix = np.column_stack([columns[name] for name in names])
    judged = [name.removesuffix("w") for name in names if name.startswith("judge:") and name.endswith(":w")]
    w_and_wy = [names.index(stem + name) for name in ("w", "wy") for stem in judged]
    names += [stem + name for name in ("session_ww", "session_wy", "session_yy") for stem in judged]
    values = np.zeros((len(members), len(names)))
    for i, segment in enumerate(sorted(members)):
        own = matrix[members[segment]]
        starts = np.flatnonzero(np.diff(sessions[members[segment]], prepend=-1))
        w, y = np.hsplit(np.add.reduceat(own[:, w_and_wy], starts), 2)
        values[i] = np.concatenate([own.sum(0), (w * w).sum(0), (w * y).sum(0), (y * y).sum(0)])
    return Totals(tuple(sorted(members)), tuple(names), values)


def sums_of(columns: Mapping[str, float], series: int) -> Sums:
    return Sums(*(columns.get(f"judge:{series}:{field.name}", 0) for field in fields(Sums)))
