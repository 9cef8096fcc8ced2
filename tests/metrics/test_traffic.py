import json
import random

import numpy as np
import pytest

from monitor.core.clock import DAY, HOUR, MINUTE, iso
from tests.support.watch import NOW

START = NOW - DAY


def test_latency_cost_and_signal_rates_by_segment(watch_on_each):
    draw = random.Random(1)
    turns = [
        {"input": "Hi", "output": "OK", "time": iso(START + i * MINUTE), "tags": ["odd" if i % 2 else "even"]}
        | {"latency_ms": draw.lognormvariate(7, 1), "input_tokens": 10}
        | ({"cost_usd": 0.002, "error": "time-out" if i % 10 == 1 else None} if i % 2 else {})
        for i in range(300)
    ]
    watch_on_each.ingest(turns)
    even, odd = watch_on_each.items("report/traffic", by="tag")
    exact = np.quantile([turn["latency_ms"] for turn in turns[1::2]], [0.5, 0.9, 0.95, 0.99], method="inverted_cdf")
    assert [odd["latency_ms"][name] for name in ("p50", "p90", "p95", "p99")] == pytest.approx(exact, rel=0.055)
    assert odd["cost"] == {"n": 150, "usd": 0.3, "usd_per_turn": 0.002, "input_tokens": 1500, "output_tokens": 0}
    assert odd["signals"]["error"] == pytest.approx(
        {"count": 30, "n": 150, "rate": 0.2, "low": 0.1438, "high": 0.2711}, abs=0.001
    )
    assert (even["cost"]["usd"], even["outcomes"]["resolved"], even["signals"]["error"]["count"]) == (None, None, 0)


def test_outcomes_are_shares_of_sessions_however_many_hours_and_turns_they_span(watch_on_each):
    watch = watch_on_each
    for turn in (2, 1, 0):
        place = {"time": iso(START + turn * HOUR), "input": f"{turn}", "output": "OK", "latency_ms": 500}
        watch.ingest([place | {"id": f"{s}-{turn}", "session_id": f"s{s}"} for s in range(10)])
    feedback = [
        {"session_id": f"s{s}", "name": "resolved", "value": 1, "time": iso(START + 3 * HOUR)} for s in range(4)
    ]
    feedback += [{"turn_id": f"9-{turn}", "name": "converted", "value": 49.9} for turn in (1, 2)]
    feedback += [{"turn_id": f"{s}-1", "name": "stars", "value": stars} for s, stars in enumerate((1, 4, 5, 4))]
    watch.post("feedback", [*feedback, {"turn_id": "5-0", "name": "copied", "value": True}])
    watch.run()
    (row,) = watch.items("report/traffic")
    outcomes, given = row["outcomes"], row["feedback"]
    assert (row["turns"], row["sessions"], outcomes["resolved"]["rate"], outcomes["converted"]["rate"]) == (
        30,
        10,
        0.4,
        0.1,
    )
    assert outcomes["resolution_seconds"]["p50"] == pytest.approx(3 * 3600, rel=0.05)
    assert (given["thumbs_up"]["rate"], given["copied"]["count"]) == (0.75, 1)
    assert given["scores"]["stars"] == {"n": 4, "mean": 3.5}


def test_json_keeps_judges_and_traffic_apart_and_text_shows_both(watch, run_command):
    watch.ingest({"input": "Hi", "output": "OK", "latency_ms": 1000, "feedback": [{"name": "thumbs", "value": 0}]})
    assert all("judge" in json.loads(line) for line in run_command("report", "--json").stdout.splitlines())
    assert json.loads(run_command("report", "--json", "--traffic").stdout)["signals"]["thumbs_down"]["count"] == 1
    text = run_command("report").stdout
    assert all(words in text for words in ("answered", "thumbs_down", "latency", "30 more labels"))


@pytest.mark.parametrize("latency", [0, 2000, 2099, 2346.7])
def test_equal_latencies_read_as_they_are_and_the_percentile_finds_them(watch, latency):
    slow = [{"input": "Hi", "time": iso(START + i * 20 * MINUTE), "latency_ms": latency} for i in range(20)]
    watch.ingest([*slow, {"input": "Hi", "time": iso(START), "latency_ms": 60_000}])
    found = watch.items("report/traffic")[0]["latency_ms"]
    assert (found["p50"], found["p95"], found["p99"]) == (int(latency), int(latency), 60_000)
    assert len(watch.items("turns", min_latency_ms=found["p95"])) == 21
