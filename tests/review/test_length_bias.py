import json

import numpy as np
import pytest

from judges.calibration import length_effect


def test_calibrate_reports_a_judge_that_passes_whatever_is_long(open_watch, run_command):
    judges = [{"check": "min_length", "limit": 30}, {"check": "must_not_include", "phrases": ["no"]}]
    watch = open_watch(judges=judges)
    turns = [{"id": f"t{n}", "input": "So?", "output": ("no " if n % 2 else "ok ") + "x" * n} for n in range(60)]
    watch.ingest(turns)
    labels = [{"turn_id": f"t{n}", "label": "fail" if n % 2 else "pass"} for n in range(60)]
    watch.post("labels", [*labels, *(label | {"judge": "min_length"} for label in labels)])

    bias = json.loads(run_command("calibrate", "min_length", "--json", judges=judges).stdout)["length_bias"]
    assert (bias["finding"], bias["labels"]) == ("longer", 60) and 0.5 < bias["low"] < bias["difference"]
    assert "favours longer answers" in watch.http.get("/judges/min_length").text
    assert "No preference for length" in run_command("calibrate", "must_not_include", judges=judges).stdout


@pytest.mark.parametrize(("lean", "low", "high"), [(0, 0, 0.07), (0.3, 0.85, 1)])
def test_only_a_liking_for_length_beyond_peoples_is_found(lean, low, high):
    """People like long answers here, and the judge errs on a fifth of the turns."""
    random, found = np.random.default_rng(0), []
    for _ in range(300):
        lengths = random.integers(1, 1000, 200)
        people = random.random(200) < 0.3 + lengths / 2000
        judge = random.random(200) < np.where(people, 0.8, 0.2) + lean * ((lengths > 500) - 0.5)
        effect = length_effect(list(zip(people, judge, lengths, strict=True)))
        found.append(effect.low > 0 or effect.high < 0)
    assert low <= np.mean(found) <= high


def test_answers_of_one_length_show_nothing():
    assert length_effect([(True, True, 5), (True, False, 5), (False, False, 9)]) is None
