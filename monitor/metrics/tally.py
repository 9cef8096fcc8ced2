"""Counts one period's turns into totals.

| column | sum over a segment's turns |
|---|---|
| `turns`, `input_tokens`, `output_tokens`, `cost_usd` | as named; `costed` counts those with a known cost |
| `sessions` | turns that open a session, or have none |
| `latency:<bin>`, `resolution:<bin>` | turns by latency, and resolved sessions by the time that they took |
| `max:latency:<bin>:up` and `:down`, and the same for `resolution` | not sums: see `bin_value` |
| `signal:<name>`, `outcome:<name>` | turns with that signal or outcome |
| `score:<name>:n`, `score:<name>:sum` | numeric feedback |
| `judge:<series>:<sum>` | each field of `Sums`, and `error`, `skipped` and `pending` |
| `judge:<series>:score:<sum>` | each field of `Sums`, with the score as y |
| `judge:<series>:choices:<sum>`, `judge:<series>:choice:<name>:<sum>` | those without y; those with y, by choice |
| `repeats:<series>:<sum>` | the part of its sums without y that is of turns which a newer version also decided |
| `turns:session_ww`, `signal:<name>:session_wy` and `_yy` | what else `Sums` needs for a signal's rate |
"""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import fields
from typing import Any

import numpy as np

from judges.grading import MOST_CHOICES
from judges.rates import Sums
from monitor.metrics.totals import MAXIMUM, Totals
from monitor.store import outcomes
from monitor.store.rollups import Facts
from monitor.store.verdicts import Series

# A bin's centre is within 5% of every value in it.
BIN_RATIO = 1.1
MOST_SCORE_NAMES = 20
SUMS = tuple(field.name for field in fields(Sums))
SUMS_WITH_Y = ("wy", "session_wy", "session_yy")
SUMS_WITHOUT_Y = tuple(name for name in SUMS if name not in SUMS_WITH_Y)
# A user's check can return any text. Beyond the commonest of a period, its choices are counted together.
OTHER_CHOICE = "(other)"
CHOICE_COLUMN = re.compile(r"(judge:\d+:choice:)(.*):wy", re.DOTALL)


def _bin_centre(number: int) -> float:
    return float(f"{BIN_RATIO**number:.3g}")


def _bin_ceiling(number: int) -> int:
    """A whole number above every value in a bin."""
    return int(BIN_RATIO ** (number + 1)) + 1


def bin_value(columns: Mapping[str, float], name: str, number: int) -> float:
    """Return the value that stands for a bin of a histogram: its centre, moved into the range of its values.

    So equal values read as they are, and some value is always at least as large as the one returned. `up` is the
    largest value and `down` is the smallest, measured down from the bin's ceiling. Both stop at the centre, which
    makes them the same in most segments, and so small to store. Release 0.1.0 stored neither.
    """
    prefix, centre = f"{MAXIMUM}{name}:{number}", _bin_centre(number)
    if f"{prefix}:down" not in columns:
        return centre
    largest = columns.get(f"{prefix}:up", 0)
    return largest if largest < centre else round(_bin_ceiling(number) - columns[f"{prefix}:down"], 2)


class _Table:
    """Adds up values of turns into columns of segments.

    Only the first `counted` turns are counted. The others are in their sessions and are counted elsewhere, so a sum
    over sessions holds what the counted turns add to it.
    """

    def __init__(self, segments: list[list[int]], sessions: list[int], counted: int) -> None:
        self._turns = len(segments)
        # One entry for each segment of each turn.
        self._turn = np.repeat(np.arange(self._turns), [len(own) for own in segments])
        self._is_counted = self._turn < counted
        self._pks, self._segment = np.unique([pk for own in segments for pk in own], return_inverse=True)
        pairs = self._segment * self._turns + np.array(sessions)[self._turn]
        groups, self._group = np.unique(pairs, return_inverse=True)
        self._segment_of_group = groups // self._turns
        self._columns: dict[str, Any] = {}

    def on(self, rows: list[int], values: Any = 1) -> Any:
        """A value for every turn: zero but in these rows."""
        spread = np.zeros(self._turns)
        spread[rows] = values
        return spread

    def add(self, name: str, by_turn: Any) -> None:
        self._columns[name] = np.bincount(self._segment, by_turn[self._turn] * self._is_counted, len(self._pks))

    def add_bins(self, name: str, by_turn: Any) -> None:
        """A histogram of the values that are not NaN."""
        values = by_turn[self._turn]
        known = ~np.isnan(values) & self._is_counted
        bins, column = np.unique(np.rint(np.log(values[known].clip(1)) / np.log(BIN_RATIO)), return_inverse=True)
        numbers, whole = [int(number) for number in bins], np.floor(values[known].clip(0))
        centres = np.array([_bin_centre(number) for number in numbers])[column]
        ceilings = np.array([_bin_ceiling(number) for number in numbers], float)[column]
        counts, up, down = np.zeros((3, len(bins), len(self._pks)))
        cells = (column, self._segment[known])
        np.add.at(counts, cells, 1)
        np.maximum.at(up, cells, np.minimum(whole, centres))
        np.maximum.at(down, cells, ceilings - np.maximum(whole, centres))
        for row, number in enumerate(numbers):
            self._columns[f"{name}:{number}"] = counts[row]
            self._columns[f"{MAXIMUM}{name}:{number}:up"] = up[row]
            self._columns[f"{MAXIMUM}{name}:{number}:down"] = down[row]

    def by_session(self, by_turn: Any) -> Any:
        """Sums over the turns that share a session and a segment: a row with the counted turns, and a row without."""
        values = by_turn[self._turn]
        return np.array([np.bincount(self._group, values), np.bincount(self._group, values * ~self._is_counted)])

    def add_sessions(self, name: str, by_session: Any) -> None:
        self._columns[name] = np.bincount(self._segment_of_group, by_session[0] - by_session[1], len(self._pks))

    def totals(self) -> Totals:
        names = sorted(self._columns)
        values, has_turns = np.column_stack([self._columns[name] for name in names]), self._columns["turns"] > 0
        return Totals(tuple(self._pks[has_turns].tolist()), tuple(names), values[has_turns])


def tally(facts: Facts, known: Mapping[int, Series]) -> Totals:
    """Return the totals of at least one turn. Verdicts of sampled series are weighted by their probabilities."""
    pks, session_ids, segments, *numbers = zip(*facts.turns, strict=True)
    probability, input_tokens, output_tokens, cost, latency = np.array(numbers, float)
    row_of = {pk: row for row, pk in enumerate(pks)}
    first_rows: dict[str, int] = {}
    sessions = [first_rows.setdefault(id_, row) if id_ else row for row, id_ in enumerate(session_ids)]
    table = _Table(list(segments), sessions, facts.counted)

    ones = np.ones(len(pks))
    table.add("turns", ones)
    table.add("costed", ~np.isnan(cost))
    for name, values in (("input_tokens", input_tokens), ("output_tokens", output_tokens), ("cost_usd", cost)):
        table.add(name, np.nan_to_num(values))
    table.add_bins("latency", latency)
    _count_signals(table, facts, row_of, table.by_session(ones))
    _count_outcomes(table, facts, row_of, [row for row, id_ in enumerate(session_ids) if not id_])
    weights = {series: 1 / np.nan_to_num(probability, nan=1) for series, own in known.items() if own.sampled}
    for pk, series, own in facts.own_probabilities:
        weights[series][row_of[pk]] = 1 / own
    _count_repeats(table, _count_verdicts(table, facts, row_of, weights), known, weights)
    _count_values(table, facts, row_of, weights)
    return table.totals()


def limit_columns(totals: Totals) -> Totals:
    """Return a sum of blocks with no more score names and choices than one block may have.

    The rarest scores are left out, and the rarest choices are counted together.
    """
    columns, scores = dict(zip(totals.columns, totals.values.T, strict=True)), Counter[str]()
    choices: dict[str, Counter[str]] = defaultdict(Counter)
    for name, values in columns.items():
        if name.startswith(outcomes.SCORE) and name.endswith(":n"):
            scores[name.removesuffix(":n")] = values.max()
        elif (match := CHOICE_COLUMN.fullmatch(name)) and match[2] != OTHER_CHOICE:
            choices[match[1]][match[2]] = values.max()
    rare_scores = scores.most_common()[MOST_SCORE_NAMES:]
    rare_choices = [
        (prefix, choice) for prefix, own in choices.items() for choice, _ in own.most_common()[MOST_CHOICES:]
    ]
    if not rare_scores and not rare_choices:
        return totals
    for name, _ in rare_scores:
        del columns[f"{name}:n"], columns[f"{name}:sum"]
    for prefix, choice in rare_choices:
        for field in SUMS_WITH_Y:
            other = f"{prefix}{OTHER_CHOICE}:{field}"
            columns[other] = columns.get(other, 0) + columns.pop(f"{prefix}{choice}:{field}")
    return Totals(totals.segments, tuple(columns), np.column_stack(list(columns.values())))


def _count_signals(table: _Table, facts: Facts, row_of: Mapping[int, int], session_turns: Any) -> None:
    rows = defaultdict(list)
    for pk, name in facts.signals:
        rows[name].append(row_of[pk])
    table.add_sessions("turns:session_ww", session_turns**2)
    for name, own in rows.items():
        raised = table.on(own)
        in_session = table.by_session(raised)
        table.add(f"signal:{name}", raised)
        table.add_sessions(f"signal:{name}:session_wy", session_turns * in_session)
        table.add_sessions(f"signal:{name}:session_yy", in_session**2)


def _count_outcomes(table: _Table, facts: Facts, row_of: Mapping[int, int], sessionless: list[int]) -> None:
    found: dict[str, dict[int, float]] = defaultdict(dict)
    for pk, name, value in facts.outcomes:
        found[name][row_of[pk]] = value
    table.add("sessions", table.on([*sessionless, *found.pop(outcomes.OPENS, ())]))
    scores = Counter({name: len(found[name]) for name in sorted(found) if name.startswith(outcomes.SCORE)})
    for name, _ in scores.most_common(MOST_SCORE_NAMES):
        table.add(f"{name}:n", table.on(list(found[name])))
        table.add(f"{name}:sum", table.on(list(found[name]), list(found[name].values())))
    for name in found.keys() - scores.keys():
        table.add(f"outcome:{name}", table.on(list(found[name])))
    if resolved := found.get(outcomes.RESOLVED):
        table.add_bins("resolution", np.array([resolved.get(row) for row in range(len(row_of))], float))


def _count_verdicts(
    table: _Table, facts: Facts, row_of: Mapping[int, int], weights: Mapping[int, Any]
) -> dict[int, Any]:
    """Add each series' columns. Returns, by series, 1 for each turn that it passed or failed and 0 for the others."""
    decided = {}
    rows: dict[int, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    for pk, series, status in facts.verdicts:
        rows[series][status].append(row_of[pk])
    for series, by_status in rows.items():
        passes, failures = by_status.pop("pass", []), by_status.pop("fail", [])
        for status, own in by_status.items():
            table.add(f"judge:{series}:{status}", table.on(own))
        if passes or failures:
            decided[series] = table.on(passes + failures)
            _add_sums(table, f"judge:{series}", decided[series], weights.get(series, 1), table.on(passes))
    return decided


def _count_repeats(
    table: _Table, decided: Mapping[int, Any], known: Mapping[int, Series], weights: Mapping[int, Any]
) -> None:
    """Add what must be taken from the sum of a judge's versions for each turn to count once."""
    by_newer: dict[str, Any] = {}
    for series in sorted(decided, reverse=True):
        judge, own = known[series].judge, decided[series]
        if judge in by_newer and (repeated := own * by_newer[judge]).any():
            weight = weights.get(series, 1)
            for name, values in (("n", repeated), ("w", repeated * weight), ("ww", repeated * weight**2)):
                table.add(f"repeats:{series}:{name}", values)
            whole, rest = table.by_session(own * weight), table.by_session((own - repeated) * weight)
            table.add_sessions(f"repeats:{series}:session_ww", whole**2 - rest**2)
        by_newer[judge] = np.maximum(own, by_newer.get(judge, 0))


def _count_values(table: _Table, facts: Facts, row_of: Mapping[int, int], weights: Mapping[int, Any]) -> None:
    scores: dict[int, dict[int, float]] = defaultdict(dict)
    choices: dict[int, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    for pk, series, value in facts.values:
        if isinstance(value, str):
            choices[series][value].append(row_of[pk])
        else:
            scores[series][row_of[pk]] = value
    for series, by_row in scores.items():
        rows = list(by_row)
        y = table.on(rows, list(by_row.values()))
        _add_sums(table, f"judge:{series}:score", table.on(rows), weights.get(series, 1), y)
    for series, by_choice in choices.items():
        counted, weight = table.on([row for rows in by_choice.values() for row in rows]), weights.get(series, 1)
        for rare in sorted(by_choice, key=lambda choice: (-len(by_choice[choice]), choice))[MOST_CHOICES:]:
            rows = by_choice.pop(rare)
            by_choice[OTHER_CHOICE] += rows
        _add_sums(table, f"judge:{series}:choices", counted, weight, counted, SUMS_WITHOUT_Y)
        for choice, rows in by_choice.items():
            _add_sums(table, f"judge:{series}:choice:{choice}", counted, weight, table.on(rows), SUMS_WITH_Y)


def _add_sums(table: _Table, prefix: str, counted: Any, weight: Any, y: Any, names: Collection[str] = SUMS) -> None:
    """Add the named fields of `Sums` as columns. `counted` is 1 for the turns that take part, and 0 for the others."""
    w = counted * weight
    wy = w * y
    for name, values in (("n", counted), ("w", w), ("wy", wy), ("ww", w * w)):
        if name in names:
            table.add(f"{prefix}:{name}", values)
    w, wy = table.by_session(w), table.by_session(wy)
    for name, values in (("session_ww", w * w), ("session_wy", w * wy), ("session_yy", wy * wy)):
        if name in names:
            table.add_sessions(f"{prefix}:{name}", values)


def sums_of(columns: Mapping[str, float], series: int) -> Sums:
    """Return the sums behind a judge's pass rate, from one segment's totals."""
    return Sums(*(columns.get(f"judge:{series}:{name}", 0) for name in SUMS))


def unrepeated_sums_of(columns: Mapping[str, float], series: int) -> Sums:
    """Return the sums without y over the turns that a series decided, and that no newer version of its judge did."""
    whole = {name: columns.get(f"judge:{series}:{name}", 0) for name in SUMS_WITHOUT_Y}
    return Sums(**{name: value - columns.get(f"repeats:{series}:{name}", 0) for name, value in whole.items()})


def score_sums_of(columns: Mapping[str, float], series: int) -> Sums:
    """Return the sums behind a judge's mean score, from one segment's totals."""
    return Sums(*(columns.get(f"judge:{series}:score:{name}", 0) for name in SUMS))


def choice_sums_of(columns: Mapping[str, float], series: int, listed: Sequence[str] = ()) -> dict[str, Sums]:
    """Return the sums behind the share of each choice that a judge made, and of each `listed` one that it did not."""
    shared = {name: columns.get(f"judge:{series}:choices:{name}", 0) for name in SUMS_WITHOUT_Y}
    if not shared["n"]:
        return {}
    prefix = f"judge:{series}:choice:"
    made = [name[len(prefix) : -len(":wy")] for name in columns if name.startswith(prefix) and name.endswith(":wy")]
    return {
        choice: Sums(**shared, **{name: columns.get(f"{prefix}{choice}:{name}", 0) for name in SUMS_WITH_Y})
        for choice in dict.fromkeys([*listed, *made])
    }


def signal_sums_of(columns: Mapping[str, float], name: str) -> Sums:
    """Return the sums behind a signal's rate, from one segment's totals."""
    turns, raised = columns.get("turns", 0), columns.get(f"signal:{name}", 0)
    clustered = (columns.get(f"signal:{name}:session_{product}", 0) for product in ("wy", "yy"))
    return Sums(turns, turns, raised, turns, columns.get("turns:session_ww", 0), *clustered)
