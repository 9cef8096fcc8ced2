import json
import random

import pytest

from judges.rates import Sums
from monitor.core.clock import DAY, HOUR, SECOND, iso
from monitor.metrics import comparison
from monitor.metrics.standardisation import standardised_difference
from tests.support.watch import NOW


def turns(groups, end=NOW):
    """Each group is (count, pass rate, fields)."""
    rows = [(i < round(count * rate), fields) for count, rate, fields in groups for i in range(count)]
    return [
        {"id": f"t{end}-{i}", "time": iso(end - (len(rows) - i) * SECOND), "input": "Hi", "output": "Yes" * passes}
        | own
        for i, (passes, own) in enumerate(rows)
    ]


def group(count, rate, release, tag, **fields):
    return count, rate, {"release": release, "tags": [tag], **fields}


V1 = [group(100, 0.98, "v1", "shipping"), group(400, 0.7, "v1", "billing")]
V2 = [group(450, 0.9, "v2", "shipping"), group(50, 0.5, "v2", "billing")]


def answered(watch, by, before, after):
    (row,) = (row for row in watch.items("compare", by=by, before=before, after=after) if row["judge"] == "answered")
    return row


def test_a_better_mix_does_not_hide_that_both_tags_fell(watch_on_each):
    watch = watch_on_each
    watch.ingest([*turns(V1, NOW - DAY - HOUR), *turns(V2)])
    row = answered(watch, "release", "v1", "v2")
    assert (row["before"], row["after"], row["finding"], row["mix_shifted"]) == (0.756, 0.86, "worse", True)
    assert row["difference"] == pytest.approx(-0.134)
    assert row["low"] < row["difference"] < row["high"] < 0
    assert {split["segment"]["tag"]: split["after"] for split in row["by_tag"]} == {"shipping": 0.9, "billing": 0.5}
    page = watch.http.get("/compare").text
    assert all(text in page for text in ("−13.4 points worse", "</button>: +10.4 points", "mix of traffic moved"))
    assert "▼ 13.4 points" in watch.http.get("/?since=1d").text


def test_a_prompt_does_not_take_the_blame_for_a_release(watch):
    groups = [("v1", "p1", 200, 0.95), ("v2", "p1", 50, 0.6), ("v2", "p2", 200, 0.6), ("v3", "p3", 100, 0.2)]
    watch.ingest(turns([group(count, rate, release, "a", prompt=prompt) for release, prompt, count, rate in groups]))
    assert (answered(watch, "prompt", "p1", "p2")["difference"], answered(watch, "release", "v1", "v2")["finding"]) == (
        0,
        "worse",
    )
    together = answered(watch, "prompt", "p2", "p3")
    assert (together["finding"], together["confounded_with"]) == ("unclear", ["release"])
    assert '<option value="v1" selected>' in watch.http.get("/compare?by=release&b=v2").text


def test_a_model_judge_is_compared(judged):
    watch = judged()
    watch.ingest(turns([group(5, 1, "v1", "a"), group(5, 1, "v2", "a"), group(5, 1, "v3", "b")]))
    rows = [row for row in watch.items("compare", before="v1", after="v2") if row["judge"]]
    assert {(row["difference"], row["finding"]) for row in rows} == {(0, "unclear")}
    assert {row["difference"] for row in watch.items("compare", before="v1", after="v3")} == {None}


def test_the_command_prints_comparisons_and_names_an_unknown_value(run_command, tmp_path):
    rows = turns([group(30, 1, "v1", "a"), group(30, 0.5, "v2", "a")])
    (tmp_path / "turns.jsonl").write_text("\n".join(map(json.dumps, rows)))
    run_command("ingest", "turns.jsonl")
    run_command("run-once")
    assert "worse" in run_command("compare", "--by", "release", "v1", "v2").stdout
    assert '"finding": "worse"' in run_command("compare", "v1", "v2", "--json").stdout
    assert run_command("compare", "v1", "v22").code == 2


def test_a_shift_in_the_mix_alone_is_seldom_a_finding():
    pick = random.Random(1)

    def side(sizes):
        passes = (sum(pick.random() < rate for _ in range(n)) for n, rate in zip(sizes, (0.98, 0.7, 0.9), strict=True))
        return {stratum: Sums(n, n, y, n) for stratum, (n, y) in enumerate(zip(sizes, passes, strict=True))}

    assert sum(standardised_difference(side((450, 50, 5)), side((100, 400, 20))).is_clear for _ in range(400)) <= 24


def test_a_large_group_is_compared_on_a_sample_of_its_sessions(watch_on_each, monkeypatch):
    monkeypatch.setattr(comparison, "MOST_COUNTED", 50)
    watch_on_each.ingest(turns([group(450, 0.9, "v1", "billing"), group(450, 0.3, "v2", "billing")]))
    row = answered(watch_on_each, "release", "v1", "v2")
    assert (row["before"], row["after"], row["finding"]) == (0.9, 0.3, "worse")
    assert row["low"] < -0.6 < row["high"]
    assert 25 < row["by_tag"][0]["n_before"] < 80


def test_the_labelled_turns_that_retention_leaves_decide_no_comparison(open_watch):
    watch, sent = open_watch(retention={"turn_days": 1}), turns([group(40, 0.5, v, "billing") for v in ("v1", "v2")])
    watch.ingest(sent)
    watch.post("labels", [{"turn_id": turn["id"], "label": "fail"} for turn in sent[:20] + sent[60:]])
    watch.now += 2 * DAY
    watch.run()
    row = answered(watch, "release", "v1", "v2")
    assert (row["before"], row["after"], row["finding"]) == (0.5, 0.5, "unclear")
