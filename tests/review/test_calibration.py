import json
import random

import pytest

from monitor.core.clock import DAY, MINUTE, iso
from monitor.review.calibration import is_held_out
from monitor.training.signals.corpus import records
from tests.support import needs
from tests.support.watch import NOW

CHECK = {"name": "right", "check": "must_not_include", "phrases": ["WRONG"]}
ASKED = {"name": "right", "question": "Is it right?"}


def traffic(pairs, start=NOW - 2 * DAY):
    """Turns and labels from (people passed it, the judge passed it)."""
    turns = [
        {"id": f"t{i}", "time": iso(start + i * MINUTE), "input": "Hi", "output": f"{i} {'OK' if passed else 'WRONG'}"}
        for i, (_, passed) in enumerate(pairs)
    ]
    return turns, [{"turn_id": f"t{i}", "judge": "right", "label": passed} for i, (passed, _) in enumerate(pairs)]


def mixed(both_pass, both_fail, missed, false_alarms):
    pairs = [(True, True)] * both_pass + [(False, False)] * both_fail + [(False, True)] * missed
    pairs += [(True, False)] * false_alarms
    return random.Random(0).sample(pairs, len(pairs))


def calibration(watch):
    return watch.http.get("/api/v1/calibration/right").json()


def test_figures_and_disagreements(open_watch, database_url):
    watch = open_watch(judges=[CHECK], database_url=database_url)
    pairs = mixed(60, 25, 10, 5)
    turns, labels = traffic(pairs)
    watch.ingest(turns)
    watch.post("labels", labels)
    found = calibration(watch)
    figures = [found[name] for name in ("labels", "agreement", "kappa", "sensitivity", "specificity")]
    assert figures == pytest.approx([100, 0.85, 0.29 / 0.44, 60 / 65, 25 / 35], abs=1e-6)
    assert found["intervals"]["kappa"] == pytest.approx([0.49, 0.80], abs=0.02)
    assert (found["fit"], found["warnings"]) == (True, [])
    wrong = [f"t{i}" for i, (people, judge) in enumerate(pairs) if people != judge]
    assert [row["turn_id"] for row in found["disagreements"]] == [id_ for id_ in wrong if not is_held_out(id_)] != wrong


@pytest.mark.parametrize(
    ("cells", "age", "fit", "warning"),
    [((40, 2, 18, 0), 2, False, "Not fit"), ((40, 3, 0, 0), 2, None, "Too few"), ((20, 20, 0, 0), 99, True, "old")],
)
def test_warnings(open_watch, cells, age, fit, warning):
    watch = open_watch(judges=[CHECK])
    turns, labels = traffic(mixed(*cells), NOW - age * DAY)
    watch.ingest(turns)
    watch.post("labels", labels)
    assert (calibration(watch)["fit"], warning in calibration(watch)["warnings"][0]) == (fit, True)


def test_only_random_labels_from_the_period_and_segment_correct_a_rate(open_watch):
    watch = open_watch(judges=[CHECK])
    turns, labels = traffic(mixed(350, 50, 100, 0))
    watch.ingest([turn | {"tags": ["rare" if i % 10 == 0 else "common"]} for i, turn in enumerate(turns)])
    watch.post("labels", labels[::25])
    assert watch.rate("right")["corrected"] is None
    assert "30 more" in watch.rate("right")["why_uncorrected"]

    watch.post("labels", [label | {"random": True} for label in random.Random(1).sample(labels[:150], 50)])
    assert "cover only" in watch.rate("right")["why_uncorrected"]
    assert watch.rate("right", until=turns[150]["time"])["corrected"]["labels"] == 50

    watch.post("labels", [label | {"random": True} for label in random.Random(1).sample(labels[150:], 117)])
    row = watch.rate("right")
    assert row["corrected"]["low"] < 0.7 < row["corrected"]["high"] < row["low"]
    assert [row["corrected"] is None for row in watch.items("report", by="tag")] == [False, True]


def test_labels_are_weighted_by_their_chance_of_selection(open_watch):
    watch = open_watch(judges=[CHECK])
    turns, labels = traffic(mixed(200, 0, 40, 0))
    watch.ingest(turns)
    failures, passes = ([label for label in labels if label["label"] == side] for side in (False, True))
    watch.post("labels", [x | {"probability": 1} for x in failures] + [x | {"probability": 0.2} for x in passes[::5]])
    assert watch.rate("right")["corrected"]["pass_rate"] == pytest.approx(200 / 240)


def test_calibrate_judges_what_the_sampler_left_out_without_touching_the_rate(open_watch, model_server, run_command):
    example = {"output": "0 OK", "verdict": "pass"}
    config = {"models": model_server.models, "judges": [ASKED | {"examples": [example]}]}
    config["sampling"] = {"rate": 0.2, "min_per_segment_per_hour": 0}
    watch = open_watch(**config)
    turns, labels = traffic([(True, True), *mixed(25, 10, 4, 0)])
    watch.ingest(turns)
    watch.post("labels", [label | {"random": True} for label in labels])
    before = watch.rate("right")
    assert "turnwatch calibrate right" in before["why_uncorrected"]

    found = json.loads(run_command("calibrate", "right", "--json", **config).stdout)
    assert (found["labels"], found["unscored"]["examples"], found["confusion"]["missed"]) == (39, 1, 4)
    assert "agrees with 35 of 39" in run_command("calibrate", "right", **config).stdout
    after = watch.rate("right")
    assert (after["n"], after["corrected"]["labels"], len(model_server.requests)) == (before["n"], 40, 40)

    model_server.reply = lambda _: json.dumps({"reason": "lenient", "verdict": "pass"})
    tried = json.loads(run_command("calibrate", "right", "--question", "Is it fine?", "--json", **config).stdout)
    assert (tried["specificity"], tried["current"]["agreement"]) == (0, found["agreement"])
    assert "Is it fine?" in json.dumps(model_server.requests[-1].json)
    assert calibration(watch)["agreement"] == found["agreement"]


def test_gpt4_on_nq301(open_watch):
    rows = [row for row in records(needs.shared("data/judged/nq301_correctness.jsonl")) if "gpt-4" in row["judges"]]
    watch = open_watch(judges=[CHECK])
    turns, labels = traffic([(row["human"] == "pass", row["judges"]["gpt-4"] == "pass") for row in rows])
    watch.ingest(turns)
    watch.post("labels", labels)
    found = calibration(watch)
    assert (found["labels"], round(found["agreement"] * 828)) == (828, 709)
