"""Finds which outcomes and scores a stream's application reports, and how late they come."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, NamedTuple

from monitor.config import Config
from monitor.core.clock import DAY, HOUR, MINUTE
from monitor.signals.feedback import FeedbackInterpreter
from monitor.signals.outcomes import LONGEST_SCORE_NAME
from monitor.store import Connection, detector_input, feedback, outcomes, state
from monitor.store.feedback import FeedbackEntry

SAMPLE_TURNS = 1000
SAMPLE_AGES = (0, HOUR, 6 * HOUR, DAY, 7 * DAY)
"""The newest turns can only show short delays, so older ones are sampled too."""
DELAY_QUANTILE, DELAY_MARGIN, LONGEST_DELAY = 0.95, 1.25, 7 * DAY
SCALES = (1, 5, 10, 100)
"""Larger values are amounts, such as the price of an order, and not ratings."""
MOST_SCORES = 5
EXPLICIT_SHARE = 0.02
"""An application that says "no" at least this often is taken to report both answers."""


@dataclass(frozen=True, slots=True)
class OutcomeSource:
    """One kind of feedback that says how well things went."""

    stored_as: str
    """`resolved`, `converted` or `score:<name>`, as in the table of outcomes."""
    name: str
    """The feedback's own name."""
    delay: int = 0
    """How old a turn must be before its outcome can be taken as known."""
    silence_fails: bool = False
    """The application reports only successes, so every other session counts as a failure."""
    worst: float = 0
    best: float = 1
    """The ends of a score's scale."""

    @property
    def is_score(self) -> bool:
        """Whether it is a number, and not a yes or a no."""
        return self.stored_as.startswith(outcomes.SCORE)

    def failure_of(self, value: float) -> float:
        """Return where a value or a rate lies between the best, 0, and the worst, 1."""
        return min(1.0, max(0.0, (self.best - value) / (self.best - self.worst)))

    def value_of(self, failure: float) -> float:
        """Return the value or rate that has this failure fraction."""
        return self.best - failure * (self.best - self.worst)


class _Report(NamedTuple):
    name: str
    value: float
    delay: int


def stored_sources(db: Connection, stream: int) -> list[OutcomeSource]:
    """Return the outcomes that the stream is known to report."""
    return [OutcomeSource(**fields) for fields in state.get(db, f"outcomes:{stream}") or ()]


def save_sources(db: Connection, stream: int, sources: Sequence[OutcomeSource]) -> None:
    """Store what `survey_sources` found."""
    state.put(db, f"outcomes:{stream}", [asdict(source) for source in sources])


def survey_sources(db: Connection, stream: int, config: Config, now: int) -> list[OutcomeSource]:
    """Return the stream's outcomes, from samples of its feedback. One that was seen before stays."""
    known, reader = {s.stored_as: s for s in stored_sources(db, stream)}, FeedbackInterpreter(config.signals.feedback)
    ignored = {name for name, entry in config.signals.feedback.items() if entry.means == "nothing"}
    reports: defaultdict[str, list[_Report]] = defaultdict(list)
    delays, oldest = defaultdict[str, int](int), now + 1
    for age in SAMPLE_AGES:
        if now - age >= oldest or not (rows := detector_input.latest_turns(db, stream, now - age, SAMPLE_TURNS)):
            continue
        oldest, sample = rows[0].time, defaultdict(list)
        for stored_as, report in _reports(db, rows, reader):
            sample[stored_as].append(report)
        for stored_as, own in sample.items():
            delay = sorted(report.delay for report in own)[int(DELAY_QUANTILE * (len(own) - 1))]
            delays[stored_as] = max(delays[stored_as], min(LONGEST_DELAY, int(DELAY_MARGIN * delay)))
            reports[stored_as] += own
    for stored_as, own in sorted(reports.items(), key=lambda item: -len(item[1])):
        source = _describe(stored_as, own, known.get(stored_as), config)
        is_full = source.is_score and stored_as not in known and sum(s.is_score for s in known.values()) >= MOST_SCORES
        if not is_full and max(abs(source.best), abs(source.worst)) <= SCALES[-1]:
            # A session that is still going on has not failed yet.
            shortest = int(config.signals.abandoned_after_minutes * MINUTE) if source.silence_fails else 0
            known[stored_as] = replace(source, delay=max(shortest, delays[stored_as]))
    return [source for _, source in sorted(known.items()) if source.name not in ignored]


def _describe(stored_as: str, reports: Sequence[_Report], known: OutcomeSource | None, config: Config) -> OutcomeSource:
    name, values = reports[-1].name, [report.value for report in reports]
    if not stored_as.startswith(outcomes.SCORE):
        says_no = values.count(0) >= EXPLICIT_SHARE * len(values) or bool(known and not known.silence_fails)
        return OutcomeSource(stored_as, name, silence_fails=not says_no)
    values += [known.worst, known.best] if known else []
    reach = max(map(abs, values))
    top = next((scale for scale in SCALES if reach <= scale), reach)
    ends = (-top if min(values) < 0 else 0, top)
    worst, best = reversed(ends) if name in config.alerts.lower_is_better else ends
    return OutcomeSource(stored_as, name, worst=worst, best=best)


def _reports(db: Connection, rows: Sequence[Any], reader: FeedbackInterpreter) -> Iterator[tuple[str, _Report]]:
    """Yield each piece of feedback about these turns, with how long after its session's first turn it came."""
    first: dict[feedback.Subject, Any] = {}
    for row in rows:
        opening = first.setdefault((row.project, "session", row.session_id), row) if row.session_id else row
        first[row.project, "turn", row.id] = opening
    for subject, own in feedback.with_times(db, first).items():
        for given in own if subject in first else ():
            # Imported feedback with no time of its own has its delay measured from when its turn was imported.
            start = first[subject].time if given.dated else max(first[subject].time, first[subject].arrived)
            if found := _outcome_in(given, reader):
                yield found[0], _Report(given.name, found[1], max(0, given.time - start))


def _outcome_in(given: FeedbackEntry, reader: FeedbackInterpreter) -> tuple[str, float] | None:
    for meaning, said in reader.read([given]).items():
        if meaning in (outcomes.RESOLVED, outcomes.CONVERTED):
            return meaning, float(said.is_positive)
        if meaning != "thumbs" or isinstance(given.value, str) or given.value <= 1:
            return None  # Thumbs and escalations are watched as signals.
    if isinstance(given.value, str):
        return None
    return outcomes.SCORE + given.name[:LONGEST_SCORE_NAME], float(given.value)
