"""Histograms of how long each job's batches take and wait. They are in the store so that all processes add to them."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass

from sqlalchemy import BigInteger, Column, Connection, Table, func, select

from monitor.store.sql import Key, insert, metadata
from monitor.store.text_policy import NO_CUSTOMER_TEXT

DURATION, LAG = "duration", "lag"

job_timings = Table(
    "job_timings",
    metadata,
    Column("job", Key, primary_key=True),
    Column("measure", Key, primary_key=True),
    Column("upper_bound", BigInteger, primary_key=True),
    Column("batches", BigInteger, nullable=False),
    Column("total", BigInteger, nullable=False),
    Column("last_success", BigInteger, nullable=False),
    info=NO_CUSTOMER_TEXT,
)


@dataclass(slots=True)
class TimingBucket:
    """The batches of one job whose duration or lag fell in one range. Times are in microseconds."""

    job: str
    measure: str
    upper_bound: int
    batches: int = 0
    total: int = 0
    last_success: int = 0
    """When one of these batches last ended without an error, or 0."""


def add(db: Connection, buckets: Sequence[TimingBucket]) -> None:
    """Add to the stored histograms."""
    if buckets:
        statement, c = insert(db, job_timings), job_timings.c
        new = statement.excluded
        changes = {
            "batches": c.batches + new.batches,
            "total": c.total + new.total,
            "last_success": func.coalesce(func.nullif(new.last_success, 0), c.last_success),
        }
        rows = [asdict(bucket) for bucket in sorted(buckets, key=lambda b: (b.job, b.measure, b.upper_bound))]
        db.execute(statement.on_conflict_do_update(index_elements=list(job_timings.primary_key), set_=changes), rows)


def read(db: Connection) -> list[TimingBucket]:
    """Return every bucket that is not empty."""
    return [TimingBucket(*row) for row in db.execute(select(job_timings).order_by(*job_timings.primary_key))]


def last_successes(db: Connection) -> dict[str, int]:
    """Return when each job last finished a batch without an error."""
    query = select(job_timings.c.job, func.max(job_timings.c.last_success)).group_by(job_timings.c.job)
    return {job: time for job, time in db.execute(query) if time}
