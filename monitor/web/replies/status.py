"""Turnwatch's own state."""

from typing import Annotated

from monitor.web.replies.base import Number, Reply, Timestamp, left_out_if_null, one_of


class ProblemCause(Reply):
    """One reason for a problem."""

    detail: str
    sender: str | None
    """The client and address that sent the request, such as `OTel-OTLP-Exporter-Python/1.46.0 at 10.0.3.7`."""
    count: int
    last_time: Timestamp


class Problem(Reply):
    """Something that was dropped, refused, stuck or behind."""

    name: str
    count: int
    last_time: Timestamp
    detail: str | None
    """The latest cause, and what to do about it."""
    ongoing: bool
    """It happened in the last ten minutes."""
    causes: list[ProblemCause]


class SamplingPlan(Reply):
    """The shares of turns that model judges read."""

    rate: Number
    """Of ordinary turns."""
    flagged_rate: Number
    """Of turns that have a signal or failed a code check."""
    floor: Number
    """The turns an hour that each segment gets at least."""
    planned_at: Timestamp | None = left_out_if_null()


class Budget(Reply):
    """Today's calls to models, against the limits."""

    calls: int
    unpriced_calls: int
    """Calls to a model whose price is not known."""
    input_tokens: int
    output_tokens: int
    cost_usd: Number
    max_usd_per_day: Number | None
    max_calls_per_day: int | None
    used: Number
    """The share of today's budget that is spent."""
    pending: int
    """Turns that wait for a model judge."""
    in_batches: int
    """Turns that wait in a provider's batch."""
    judge_plans: dict[str, SamplingPlan | None]
    """For each judge that has a rate of its own."""
    plan: SamplingPlan | None
    """For live traffic."""
    import_plan: SamplingPlan | None
    """For imported history."""


class KafkaPartition(Reply):
    """One partition, with the records that are not read yet."""

    topic: str
    partition: int
    lag: int


class KafkaStatus(Reply):
    """The state of the Kafka consumers."""

    state: Annotated[str, one_of("consuming", "joining", "failing", "stopped")]
    detail: str | None
    checked_at: Timestamp | None
    lag: int | None
    """The records that are not read yet."""
    partitions: list[KafkaPartition]


class LangfuseStatus(Reply):
    """How far the pull from Langfuse has got."""

    pulled_until: Timestamp | None
    detail: str | None
    """Why it is failing, if it is."""


class StoreStatus(Reply):
    """The state of the database."""

    fault: str | None
    """Why it takes no writes, if it does not."""


class JobStatus(Reply):
    """One background job."""

    name: str
    state: Annotated[str, one_of("ok", "behind", "stuck")]
    detail: str | None
    lag_seconds: int
    """How long its oldest item has been due."""
    set_aside: int
    """Items that kept failing, and wait for `turnwatch retry`."""
    set_aside_traces: list[str]
    """The ids of some of their traces."""


class ProcessStatus(Reply):
    """One running process."""

    role: str
    host: str
    started_at: Timestamp
    differs_in: list[str]
    """The sections in which its configuration differs from the one in force."""


class ConfigurationStatus(Reply):
    """The configuration in force."""

    generation: int
    """Rises by one with each change."""
    since: Timestamp
    processes: list[ProcessStatus]


class Status(Reply):
    """What came in, what is waiting and what went wrong. A reader of only some projects gets only `turns`."""

    spans: int | None
    turns: int
    backlog: int | None
    """Items that wait for a background job."""
    backlog_by_stage: dict[str, int]
    counts: dict[str, int]
    """Other totals, by name."""
    problems: list[Problem]
    budget: Budget | None
    """Null if no model is set."""
    kafka: KafkaStatus | None
    langfuse: LangfuseStatus | None
    store: StoreStatus | None
    jobs: list[JobStatus]
    configuration: ConfigurationStatus | None
