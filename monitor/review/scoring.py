"""Has a judge, or a rewording of it, decide the labelled turns that it has not seen."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from monitor.core.errors import InputError
from monitor.evaluation.configured_judges import ConfiguredJudge, configure_judge, judge_entries
from monitor.evaluation.on_demand import judge_now
from monitor.evaluation.registry import register_judges, scrub_with
from monitor.evaluation.saved_judges import with_saved_judges
from monitor.evaluation.session_judges import as_read_by
from monitor.review.calibration import Pair, examples_among, pairs_of, record_of, with_length_bias
from monitor.runtime.context import Monitor
from monitor.store import labels, turns
from monitor.store.scope import Scope
from monitor.store.verdicts import Series, StoredVerdict

Announce = Callable[[int], object]
"""Is told how many turns a model is about to be asked about."""


def judge_labelled(monitor: Monitor, series: Series, scope: Scope, announce: Announce) -> list[str]:
    """Store the missing verdicts apart from those that rates count, and return the causes of any errors."""
    registry = register_judges(monitor)
    if not (configured := (registry.checks | registry.model_judges).get(series.pk)):
        return []
    with monitor.store.read() as db:
        missing = [pair for pair in pairs_of(db, series, scope) if not pair.verdict or pair.verdict.status == "error"]
    given = [
        (pair.head, pair.verdict) for pair in _judge(monitor, configured, series.pk, missing, announce) if pair.verdict
    ]
    with monitor.store.write() as db:
        # An error is not kept, so that the next run asks again.
        kept = [(head, verdict) for head, verdict in given if verdict.status != "error"]
        present = turns.summaries(db, [head.pk for head, _ in kept])
        labels.save_extra_verdicts(db, [(head, verdict) for head, verdict in kept if head.pk in present])
    return [verdict.reason for _, verdict in given if verdict.status == "error"]


def try_rewording(
    monitor: Monitor, series: Series, wording: dict[str, str], scope: Scope, announce: Announce
) -> dict[str, Any]:
    """The calibration record of the judge with these fields changed. Nothing is stored."""
    with monitor.store.read() as db:
        entries = judge_entries(with_saved_judges(db, monitor.config, scope.projects))
    entry = next((entry for entry in entries if entry.name == series.judge), None)
    if entry is None or entry.check:
        raise InputError(f"only a configured model judge can be reworded, and '{series.judge}' is not one")
    configured = configure_judge(entry.reworded(**wording), monitor.config, scrub_with(monitor))
    with monitor.store.read() as db:
        pairs = pairs_of(db, series, scope)
        examples = examples_among(db, pairs, configured.definition)
    judged = _judge(monitor, configured, series.pk, [pair for pair in pairs if pair.head.pk not in examples], announce)
    judged += [pair for pair in pairs if pair.head.pk in examples]
    record = record_of(series.judge, configured.version, judged, examples, monitor.now())
    with monitor.store.read() as db:
        return with_length_bias(db, record, judged, examples)


def _judge(
    monitor: Monitor, configured: ConfiguredJudge, series: int, pairs: Sequence[Pair], announce: Announce
) -> list[Pair]:
    with monitor.store.read() as db:
        loaded = turns.load(db, [pair.head.pk for pair in pairs])
        wanted = {
            pk: as_read_by(db, configured, x)
            for pk, x in loaded.items()
            if not x.head.expired and configured.wants(x.turn)
        }
    if wanted and configured.model:
        announce(len(wanted))
    given = zip(wanted, judge_now(monitor, configured, list(wanted.values())) if wanted else (), strict=True)
    by_turn = {pk: StoredVerdict(pk, series, verdict.status, verdict.reason) for pk, verdict in given}
    unread = "the judge's filter leaves the turn out, or its text has expired"
    return [
        replace(pair, verdict=by_turn.get(pair.head.pk) or StoredVerdict(pair.head.pk, series, "skipped", unread))
        for pair in pairs
    ]
