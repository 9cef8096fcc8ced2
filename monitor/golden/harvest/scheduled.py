"""Harvests failures into the golden file on the configured schedule."""

import logging
from functools import partial

from monitor.core.clock import DAY
from monitor.core.errors import InputError
from monitor.core.projects import ALL_PROJECTS
from monitor.golden.harvest.selection import HarvestRequest, choose, harvest_into
from monitor.runtime.context import Monitor
from monitor.store import counters
from monitor.store.scope import Scope

log = logging.getLogger(__name__)


def run_scheduled_harvest(monitor: Monitor) -> None:
    """Harvest into the scheduled file. A file that cannot be written is counted as a problem, for the Status page."""
    if not (schedule := monitor.config.harvest.schedule):
        return
    wanted = HarvestRequest(limit=schedule.limit, reviewed_only=schedule.reviewed_only)
    try:
        choice = harvest_into(schedule.out, wanted, partial(choose, monitor, Scope(ALL_PROJECTS)))
    except InputError as error:
        with monitor.store.write() as db:
            counters.add_problem(db, "failed_harvests", str(error), monitor.now())
    else:
        added, again = len(choice.cases), len(choice.recurrences)
        log.info("harvest: %d new cases in %s; %d known ones failed again", added, schedule.out, again)
        for note in choice.notes:
            log.warning("harvest: %s", note)


def harvest_period(monitor: Monitor) -> int | None:
    """Return the microseconds between scheduled harvests, or None if there is no schedule."""
    schedule = monitor.config.harvest.schedule
    return int(schedule.every_days * DAY) if schedule else None
