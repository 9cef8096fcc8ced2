"""The jobs of this package, in order."""

import logging
from functools import partial

from monitor.clock import DAY
from monitor.context import Monitor
from monitor.errors import InputError
from monitor.harvest.appending import harvest_into
from monitor.harvest.choice import Wanted, choose
from monitor.report.scope import Scope
from monitor.stage import Chore, Job
from monitor.store import counters

log = logging.getLogger(__name__)


def _harvest(monitor: Monitor) -> None:
    if not (schedule := monitor.config.harvest.schedule):
        return
    wanted = Wanted(limit=schedule.limit, reviewed_only=schedule.reviewed_only)
    try:
        choice = harvest_into(schedule.out, wanted, partial(choose, monitor, Scope()))
    except InputError as error:
        with monitor.store.write() as db:
            counters.add_problem(db, "failed_harvests", str(error), monitor.now())
    else:
        added, again = len(choice.cases), len(choice.recurrences)
        log.info("harvest: %d new cases in %s; %d known ones failed again", added, schedule.out, again)


def _period(monitor: Monitor) -> int | None:
    schedule = monitor.config.harvest.schedule
    return int(schedule.every_days * DAY) if schedule else None


JOBS: tuple[Job, ...] = (Chore("harvest", _harvest, _period),)
