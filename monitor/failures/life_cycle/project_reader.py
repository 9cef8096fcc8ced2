"""What the life cycle reads once for all of a project's modes."""

from functools import cached_property

from monitor.core.clock import FOREVER
from monitor.core.projects import Projects
from monitor.failures.exposure import Exposure
from monitor.failures.grouping.backfill import is_backfilling
from monitor.store import Connection, failure_modes, failures, queues, segments, series_history


class ProjectReader:
    """A project's modes, streams, segments and totals, within one transaction."""

    def __init__(self, db: Connection, project: str, now: int) -> None:
        self.db, self.project, self.exposure = db, project, Exposure(db)
        self.modes = failure_modes.of_projects(db, Projects.named(project))
        self.activity = failure_modes.activity(db, project)
        self.segments = segments.read(db, Projects.named(project))
        self.streams = {pk: segment for pk, segment in self.segments.items() if not segment.dimension}
        self.latest_turn = max((stream.last_time for stream in self.streams.values()), default=now)

    @cached_property
    def retired_series(self) -> set[int]:
        """The versions of judges that another version has replaced."""
        return {pk for pk, later in series_history.successors(self.db, self.exposure.series).items() if later}

    @cached_property
    def grouped_until(self) -> int:
        """Later turns may have failures that are still in the queue."""
        return -FOREVER if is_backfilling(self.db) else failures.queued_since(self.db, queues.GROUP_FAILURES)

    @cached_property
    def signals_until(self) -> int:
        """Later turns may yet raise a signal."""
        return failures.queued_since(self.db, queues.SIGNALS)
