"""Every job, in the order in which a trace meets them."""

from monitor.alerts import jobs as alerts
from monitor.erasure import jobs as erasure
from monitor.harvest import jobs as harvest
from monitor.ingest import jobs as ingest
from monitor.judging import jobs as judging
from monitor.report import jobs as report
from monitor.signals import jobs as signals
from monitor.stage import Job
from monitor.topics import jobs as topics

PIPELINE: tuple[Job, ...] = (
    *ingest.JOBS,
    *topics.JOBS,
    *signals.JOBS,
    *judging.JOBS,
    *report.JOBS,
    *alerts.JOBS,
    *harvest.JOBS,
    *erasure.JOBS,
)
