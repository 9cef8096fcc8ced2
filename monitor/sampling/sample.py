"""Sets each turn's probability, and queues the drawn ones for the model judges."""

from monitor import queues
from monitor.context import Monitor
from monitor.judging.panel import panel_of
from monitor.sampling.draw import draw_of
from monitor.store import sampling, signals, turns, verdicts, work
from monitor.store.verdicts import StoredVerdict


def sample(monitor: Monitor, leases: list[work.Lease]) -> None:
    panel, rates, now = panel_of(monitor), monitor.config.sampling, monitor.now()
    with monitor.store.write() as db:
        heads = turns.heads(db, [pk for (pk,) in work.finish(db, leases)])
        flags, given = signals.of_turns(db, heads), verdicts.of_turns(db, heads)
        probabilities, drawn = {}, []
        for pk, head in heads.items():
            flagged = flags[pk] or any(v.status == "fail" and v.series in panel.checks for v in given[pk])
            unflagged = head.unflagged_probability or rates.rate
            probability = max(head.probability or 0, unflagged, rates.flagged_rate if flagged else 0)
            probabilities[pk] = (probability, unflagged)
            if draw_of(head.id) < probability:
                drawn += [(pk, series) for series in panel.asked.keys() - {v.series for v in given[pk]}]
        sampling.set_probabilities(db, probabilities)
        verdicts.save(db, [StoredVerdict(pk, series, "pending") for pk, series in drawn])
        work.add(db, queues.JUDGE, drawn, now)
        queues.recount(db, heads.values(), now)
