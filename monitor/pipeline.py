"""Every job, in the order in which a trace meets them.

A `Stage` works through the queue of its name. A `PeriodicJob` runs on a timer.
The names are stored, so they never change.
"""

from functools import partial

from monitor.alerts import periodic
from monitor.alerts.detection.job import detect
from monitor.alerts.failure_modes import announce_mode_changes
from monitor.alerts.notification.outbox import deliver
from monitor.alerts.self_monitoring import self_check
from monitor.core.clock import DAY, FOREVER
from monitor.evaluation import batch_backfill, config_warnings, retry, score_export, worker
from monitor.evaluation.new_turns import NewTurnEvaluator
from monitor.evaluation.sampling.sample import sample
from monitor.evaluation.session_judges import close_sessions
from monitor.evaluation.topic_names import name_topics
from monitor.failures.counting import count_failures
from monitor.failures.grouping import backfill
from monitor.failures.grouping.by_model import name_failures
from monitor.failures.grouping.job import GATHER_FOR_THE_MODEL, group_failures
from monitor.failures.life_cycle.job import review_modes
from monitor.golden.harvest.scheduled import harvest_period, run_scheduled_harvest
from monitor.ingest.langfuse_pull import job as langfuse
from monitor.maintenance.common_placeholders import placeholder_check_period, report_common_placeholders
from monitor.maintenance.forget import erase_late_traces
from monitor.maintenance.retention import expire, expiry_period, purge_period, purge_search
from monitor.metrics.rollups import queue_old_hours, roll_up
from monitor.review.draft_job import work_on_drafts
from monitor.runtime import runner
from monitor.runtime.context import Monitor
from monitor.runtime.jobs import Job, PeriodicJob, Stage
from monitor.signals.rephrase_llm import ask_model_about_rephrases
from monitor.signals.sessions import read_sessions
from monitor.store import queues
from monitor.turns import resegment
from monitor.turns.build import build_turns
from monitor.turns.feedback_matching import match_feedback
from monitor.turns.search import upgrade_index, upgrade_period
from monitor.turns.topics.update import topics_period, update_topics

PIPELINE: tuple[Job, ...] = (
    # Pull new traces and scores from Langfuse.
    PeriodicJob("pull_langfuse", langfuse.pull, langfuse.period),
    # Erase traces whose late span showed them to be an erased person's.
    Stage(queues.ERASE, erase_late_traces, gathers_for=0),
    # Build turns from quiet traces, and run the code checks on them.
    Stage(queues.SETTLE, partial(build_turns, NewTurnEvaluator), batch=400, gathers_for=FOREVER, redo_if_outdated=True),
    # Attach feedback that named no project. A row that is not due waits for its turn to arrive.
    Stage(queues.MATCH_FEEDBACK, match_feedback, gathers_for=0),
    # After an upgrade, index the stored turns as the search now expects.
    PeriodicJob("upgrade_search", upgrade_index, upgrade_period),
    # Learn topics for the turns that have no tags.
    PeriodicJob("topics", partial(update_topics, name_topics), topics_period),
    # Give stored turns the dimensions of newly listed metadata keys.
    PeriodicJob("resegment", resegment.resegment_turns, every=lambda _: resegment.PERIOD),
    # Read signals and outcomes from sessions. A row that is not due waits for its session to go quiet.
    Stage(queues.SIGNALS, read_sessions, batch=200, gathers_for=0),
    # Ask a model about doubtful rephrases.
    Stage(queues.REPHRASE_LLM, ask_model_about_rephrases, batch=16, calls_out=True, gathers_for=0),
    # Give each turn its probability of being judged, and queue those that are drawn.
    Stage(queues.SAMPLE, sample, batch=500),
    # Queue finished sessions for the session judges.
    Stage(queues.QUIET_SESSIONS, close_sessions, batch=50, gathers_for=0),
    # Run the model judges.
    Stage(queues.JUDGE, worker.run_model_judges, batch=worker.BATCH, calls_out=True, gathers_for=0),
    # Send verdicts to Langfuse. A hundred scores with the longest reasons stay under its 1 MB.
    Stage(queues.TO_LANGFUSE, score_export.to_langfuse, batch=100, calls_out=True),
    # Send verdicts to an OTLP receiver.
    Stage(queues.TO_OTLP, score_export.to_otlp, batch=500, calls_out=True),
    # Retry the calls that wait for a model or for the budget.
    PeriodicJob("wake_judges", retry.retry_waiting_calls, retry.retry_period),
    # Submit a backfill's calls to the provider's batch API, and collect the batches that have ended.
    PeriodicJob("judge_batches", batch_backfill.run_batches, batch_backfill.batch_period),
    # Warn of judge settings that are probably mistakes.
    PeriodicJob("doubt_judges", config_warnings.record_config_warnings, config_warnings.warning_period),
    # Try a drafted judge on labelled turns, have a model reword it, or queue recent turns for a saved one.
    Stage(queues.JUDGE_DRAFTS, work_on_drafts, batch=1, calls_out=True, gathers_for=0),
    # Count turns into rollups.
    Stage(queues.ROLL_UP, roll_up, batch=50),
    # After an upgrade, queue the hours that were already counted, to give them their blocks.
    PeriodicJob("recount_old_hours", queue_old_hours, every=lambda _: DAY),
    # Find what went wrong in failing turns, and group whatever needs no model.
    Stage(queues.GROUP_FAILURES, group_failures, batch=400),
    # After an upgrade, queue the failures that were already stored.
    PeriodicJob("group_old_failures", backfill.group_old_failures, every=lambda _: backfill.PERIOD),
    # Ask a model to put the other failures in failure modes.
    Stage(queues.NAME_FAILURES, name_failures, batch=1, calls_out=True, gathers_for=GATHER_FOR_THE_MODEL),
    # Count failures by mode and hour.
    Stage(queues.COUNT_FAILURES, count_failures, batch=50, gathers_for=FOREVER),
    # Decide which failure modes are new, fixed or back, and raise their alerts.
    Stage(
        queues.REVIEW_MODES,
        partial(review_modes, announce_mode_changes),
        batch=10,
        gathers_for=queues.REVIEW_MODES_WHEN_QUIET,
    ),
    # Look for changes for the worse, and for recoveries.
    Stage(queues.DETECT, detect, batch=16),
    # Apply changed alert settings, queue digests, and check for stopped traffic and failing judges.
    PeriodicJob("patrol", periodic.run_periodic_checks, every=lambda _: periodic.PERIOD),
    # Send notices to their channels.
    Stage(queues.NOTIFY, deliver, batch=10, calls_out=True, gathers_for=0, threads=3),
    # Append new failures to the golden file.
    PeriodicJob("harvest", run_scheduled_harvest, harvest_period),
    # Report placeholders that many users' turns have, which are probably brands.
    PeriodicJob("common_placeholders", report_common_placeholders, placeholder_check_period),
    # Delete old text and old turns.
    PeriodicJob("expire", expire, expiry_period),
    # Purge the words of deleted text from SQLite's search index.
    PeriodicJob("purge_search", purge_search, purge_period),
    # Raise alerts about Turnwatch itself, and ping the heartbeat URL.
    PeriodicJob(self_check.NAME, lambda monitor: self_check.check_self(monitor, PIPELINE), lambda _: self_check.PERIOD),
)
STAGES = [job for job in PIPELINE if isinstance(job, Stage)]


def run_once(monitor: Monitor) -> None:
    """Run every job until no work is left that can be done now."""
    runner.run_once(monitor, PIPELINE)


def settle_all(monitor: Monitor) -> None:
    """Build a turn from every trace stored so far, quiet or not."""
    runner.flush(monitor, next(stage for stage in STAGES if stage.name == queues.SETTLE))
