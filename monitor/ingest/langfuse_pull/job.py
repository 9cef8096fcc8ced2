"""Pulls from Langfuse. The position advances only after a page is stored, so a crash loses none."""

import time
from contextlib import closing
from dataclasses import asdict, dataclass, field, replace
from typing import TYPE_CHECKING, Any

from exporters.http import HttpError
from monitor.config.langfuse import LangfuseConfig, PullConfig
from monitor.core.clock import DAY, MINUTE, SECOND, iso, micros
from monitor.ingest.intake import accept
from monitor.ingest.langfuse_pull.selection import batch_of_page
from monitor.ingest.langfuse_pull.windows import Position, after_page, with_next_window
from monitor.privacy.key import keyed_hash
from monitor.runtime.context import Monitor
from monitor.store import counters, state

if TYPE_CHECKING:
    from monitor.ingest.langfuse_pull.api import Api, Listing

STATE = "langfuse_pull"
SLICE_SECONDS = 5
TOO_LARGE = (413, 422)


@dataclass(slots=True)
class Progress:
    """The pull's stored state."""

    source: str
    """A hash of the settings that choose what is pulled. With other settings, the pull starts again."""
    since: int
    project_id: str | None = None
    listings: list[str] = field(default_factory=list)
    positions: dict[str, Position] = field(default_factory=dict)
    goal: int | None = None
    """The time that the current pull reads up to. It stays put, so that a pull over many slices ends."""
    not_before: int = 0
    fault: str | None = None

    @property
    def until(self) -> int:
        """The time up to which every list has been read."""
        return min((position.until for position in self.positions.values()), default=self.since)


def period(monitor: Monitor) -> int | None:
    """Return the time between pulls, or None if pulling is off."""
    config = monitor.config.langfuse
    return int(config.pull.every_seconds * SECOND) if config and config.pull else None


def pull_status(monitor: Monitor) -> dict[str, Any] | None:
    """Return how far the pull has got, and any fault, or None if pulling is off."""
    config = monitor.config.langfuse
    if not (config and config.pull):
        return None
    progress = _load(monitor, config, config.pull)
    return {"pulled_until": iso(progress.until) if progress.positions else None, "detail": progress.fault}


def pull(monitor: Monitor) -> bool:
    """Pull for a few seconds, and return whether there is more to do at once."""
    from monitor.ingest.langfuse_pull.api import Api  # The client is slow to import.

    config = monitor.config.langfuse
    assert config and config.pull
    progress = _load(monitor, config, config.pull)
    if monitor.now() < progress.not_before:
        return False
    try:
        with closing(Api(config)) as api:
            return _read_slice(monitor, api, progress)
    except HttpError as error:
        _record_fault(monitor, progress, error)
        return False


def _read_slice(monitor: Monitor, api: "Api", progress: Progress) -> bool:
    from monitor.ingest.langfuse_pull.api import LISTINGS

    progress.project_id = progress.project_id or api.project_id()
    progress.listings = progress.listings or [listing.path for listing in api.listings(monitor.now())]
    progress.goal = goal = progress.goal or monitor.now()
    reached, deadline = progress.until, time.monotonic() + SLICE_SECONDS
    swept = min((position.swept for position in progress.positions.values()), default=reached)
    progress.positions = {
        path: progress.positions.get(path) or Position(progress.since, reached, swept, LISTINGS[path].page_size)
        for path in progress.listings
    }
    while behind := [path for path in progress.listings if progress.positions[path].until < goal]:
        # The list that is furthest behind, so that a trace's rows and its scores arrive close together.
        _read_page(monitor, api, progress, LISTINGS[min(behind, key=lambda path: progress.positions[path].until)])
        _save(monitor, progress)
        if time.monotonic() > deadline or monitor.stopping.is_set():
            return True
    progress.goal, progress.fault = None, None
    _save(monitor, progress)
    # A pull that was delayed by a fault stops at an old goal, so another is needed at once.
    return monitor.now() - goal > (period(monitor) or 0)


def _read_page(monitor: Monitor, api: "Api", progress: Progress, listing: "Listing") -> None:
    from monitor.ingest.langfuse_pull.api import NO_ROUTE

    config = monitor.config.langfuse
    assert config and config.pull and progress.goal
    position = with_next_window(
        progress.positions[listing.path], progress.goal, int(config.pull.overlap_minutes * MINUTE)
    )
    assert position.window
    try:
        page = api.page(listing, position.window, position.page, position.page_size)
    except HttpError as error:
        if error.status in TOO_LARGE and position.page_size > 1:
            progress.positions[listing.path] = replace(position, page=None, page_size=position.page_size // 2)
            return
        if error.status == 400:  # The cursor may have expired.
            progress.positions[listing.path] = replace(position, page=None)
        if error.status in NO_ROUTE:  # The server may have been upgraded.
            progress.listings = []
        raise
    link = f"{config.base_url}/project/{progress.project_id}/traces/"
    accept(monitor, batch_of_page(listing.kind, page.rows, config.pull, link), config.pull.project)
    progress.positions[listing.path] = after_page(position, page.next, was_empty=not page.rows)


def _record_fault(monitor: Monitor, progress: Progress, error: HttpError) -> None:
    progress.fault = str(error)
    progress.not_before = monitor.now() + int((error.retry_after or 0) * SECOND)
    _save(monitor, progress)
    name = "langfuse_rate_limited" if error.status == 429 else "langfuse_pull_failed"
    with monitor.store.write() as db:
        counters.add_problem(db, name, progress.fault, monitor.now())


def _load(monitor: Monitor, config: LangfuseConfig, settings: PullConfig) -> Progress:
    choice = settings.model_dump_json(exclude={"every_seconds", "overlap_minutes"})
    source = keyed_hash(monitor.key, "langfuse", f"{config.base_url} {config.public_key} {choice}", size=8)
    with monitor.store.read() as db:
        saved = state.get(db, STATE)
    if not saved or saved["source"] != source:
        return Progress(source, micros(settings.since) if settings.since else monitor.now() - DAY)
    return Progress(**saved | {"positions": {path: Position(**at) for path, at in saved["positions"].items()}})


def _save(monitor: Monitor, progress: Progress) -> None:
    with monitor.store.write() as db:
        state.put(db, STATE, asdict(progress))
