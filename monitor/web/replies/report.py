"""The rows of the report."""

from monitor.web.replies.base import Number, Reply, Share


class SegmentRow(Reply):
    """Figures for one project and environment, or for one of its segments."""

    project: str
    environment: str
    segment: dict[str, str]
    """Such as `{"release": "v2"}`. Empty without `by`."""


class CorrectedRate(Reply):
    """A pass rate, corrected for the judge's mistakes, with its 95% interval."""

    pass_rate: Share
    low: Share
    high: Share
    labels: int
    """How many of people's labels it rests on."""


class JudgeRow(SegmentRow):
    """The figures of one version of a judge."""

    judge: str
    version: str
    n: int
    """The turns that it passed or failed."""
    errors: int
    """The turns on which it could not decide."""
    skipped: int
    """The turns to which it does not apply."""
    pending: int
    """The turns that wait for it."""
    pass_rate: Share | None
    """Weighted to stand for all turns. Null if `n` is 0."""
    low: Share | None
    """The lower end of the pass rate's 95% interval."""
    high: Share | None
    """Its upper end."""
    corrected: CorrectedRate | None
    """The pass rate, corrected by people's labels."""
    why_uncorrected: str | None
    """What is missing for a correction."""
    mean: Number | None
    """The mean score, for a judge with a scale. `mean_low` and `mean_high` are its 95% interval."""
    mean_low: Number | None
    mean_high: Number | None
    shares: dict[str, Share] | None
    """Each choice's share, for a judge with choices."""
    share_intervals: dict[str, list[Share]] | None
    """The lower and upper end of each share's 95% interval."""


class Proportion(Reply):
    """`count` out of `n`, with the 95% interval from `low` to `high`."""

    count: int
    n: int
    rate: Share | None
    low: Share | None
    high: Share | None


class SessionOutcome(Proportion):
    """The sessions that were reported to have an outcome, as a share of all sessions."""

    unreported: int
    """The sessions of which the application said neither yes nor no."""
    among_reported: Proportion
    """The share when those are left out."""


class Percentiles(Reply):
    """The median and upper percentiles of `n` values, each within 5%."""

    n: int
    p50: Number
    p90: Number
    p95: Number
    p99: Number


class MeanScore(Reply):
    """The mean of `n` values of a numeric feedback."""

    n: int
    mean: Number


class FeedbackFigures(Reply):
    """What users said."""

    thumbs_up: Proportion | None
    """The share of thumbs that point up."""
    copied: Proportion | None
    """The share of turns whose answer was copied."""
    scores: dict[str, MeanScore]
    """By the feedback's name."""


class OutcomeFigures(Reply):
    """How sessions ended. Each is null if the application never said."""

    resolved: SessionOutcome | None
    resolution_seconds: Percentiles | None
    converted: SessionOutcome | None


class CostFigures(Reply):
    """What the application's own model calls cost."""

    n: int
    """The turns whose cost is known."""
    usd: Number | None
    usd_per_turn: Number | None
    input_tokens: int
    output_tokens: int


class TrafficRow(SegmentRow):
    """The figures that need no judge."""

    turns: int
    sessions: int
    signals: dict[str, Proportion]
    """For each signal, the share of turns that have it."""
    feedback: FeedbackFigures
    outcomes: OutcomeFigures
    latency_ms: Percentiles | None
    cost: CostFigures
