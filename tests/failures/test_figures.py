import json
import shutil
import sqlite3
from contextlib import closing

import pytest
import yaml

from monitor.core.clock import DAY, HOUR, MINUTE, iso
from monitor.failures.user_sketch import count_users, sketch_of
from tests.failures.conftest import by_title, counts, mode_alerts
from tests.release.stored import RELEASES
from tests.support.grouping_model import erring_turns, faulty_turns, mixed
from tests.support.stored import text_by_table
from tests.support.watch import NOW, Watch

DOWN = "pay: down"


def test_a_period_s_figures(open_watch, database_url):
    watch = open_watch(database_url=database_url, segments={"metadata": ["plan"]})
    early = erring_turns(mixed(120, down=0.05), name="a", end=NOW - 2 * HOUR, gap=MINUTE, metadata={"plan": "pro"})
    late = erring_turns(["down", None] * 60, name="b", gap=MINUTE, metadata={"plan": "free"})
    watch.ingest([*early, *late])
    mode = by_title(watch)[DOWN]
    assert (mode["count"], mode["users"], mode["n"], mode["rate"], sum(mode["trend"])) == (66, 66, 240, 0.275, 66)
    assert (mode["direction"], mode["suspects"]) == ("rising", [{"metadata.plan": "free"}])
    assert (mode["last_seen"], mode["examples"][:2]) == (late[-2]["time"], ["b118", "b116"])
    part = by_title(watch, since=iso(NOW - 90 * MINUTE), until=iso(NOW - 10 * MINUTE))[DOWN]
    assert (part["count"], part["n"], part["rate"], part["first_seen"]) == (40, 80, 0.5, mode["first_seen"])
    assert by_title(watch, until=iso(NOW - DAY)) == {}


def test_a_rate_is_weighted_by_the_sampling_probability(grouped, grouping_calls):
    watch = grouped(sampling={"rate": 0.25})
    turns = faulty_turns(["is rude"] * 60 + [None] * 240)
    watch.post("feedback", [{"turn_id": turn["id"], "name": "thumbs", "value": False} for turn in turns[:40]])
    watch.ingest(turns)
    mode, judge = by_title(watch)["is rude"], watch.rate("right")
    assert mode["rate"] == pytest.approx(1 - judge["pass_rate"], abs=1e-5)
    assert mode["low"] < 0.2 < mode["high"] < mode["count"] / mode["n"]


def test_users_are_counted_over_hours_exactly_when_few_and_closely_when_many():
    def count(hours, each):
        return count_users(
            sketch_of(map(str, range(hour * each // 2, hour * each // 2 + each)), b"k") for hour in range(hours)
        )

    assert count(3, 100) == 200
    assert count(19, 2000) == pytest.approx(20_000, rel=0.2)


def test_erasure_and_retention_reach_modes_and_their_alerts(open_watch, database_url):
    watch = open_watch(database_url=database_url, retention={"text_days": 1})
    watch.ingest(erring_turns([*mixed(150, slow=0.2), *["zebrafish sank"] * 12, "aardvark fled"]))
    assert len(mode_alerts(watch)) == 1
    assert watch.http.post("/api/v1/forget", json={"user": "t-user162"}).is_success
    assert "aardvark" not in str(text_by_table(watch))
    assert watch.http.post("/api/v1/forget", json={"user": "t-user161"}).is_success
    watch.run()
    assert counts(watch) == {"pay: slow": 30, "pay: zebrafish sank": 11}

    watch.now += 2 * DAY
    watch.run()
    assert "zebrafish" not in str(text_by_table(watch))
    assert [mode["count"] for mode in watch.items("failure-modes")] == [30, 11]
    watch.ingest(erring_turns(["zebrafish sank"], name="again", end=watch.now))
    assert counts(watch)["pay: zebrafish sank"] == 12


def test_the_failures_of_the_first_release_are_grouped_after_the_upgrade(tmp_path, webhook):
    release = RELEASES / "0.1.0"
    shutil.unpack_archive(release / "data.zip", tmp_path / "data")
    with closing(sqlite3.connect(tmp_path / "data/turnwatch.db")) as db, db:
        db.execute("UPDATE labels SET category = 'Gives up' WHERE label = 'fail'")
    settings = yaml.safe_load((release / "turnwatch.yaml").read_bytes())
    settings["alerts"] = {"channels": [{"webhook": webhook.url, "kinds": ["new_failure_mode", "failure_mode_back"]}]}
    with closing(Watch(tmp_path / "data", **settings)) as watch:
        watch.now = json.loads((release / "views.json").read_bytes())["now"]
        assert "from before the upgrade" in watch.http.get("/failures").text
        watch.run()
        failed = watch.items("turns", verdict="fail", judge="answered")
        assert failed and all(turn["failure_modes"] for turn in failed if not turn["expired"])
        assert counts(watch)["Gives up"] == 1
        assert (mode_alerts(watch), webhook.requests) == ([], [])
        assert "from before the upgrade" not in watch.http.get("/failures").text


def test_the_command_lists_modes_largest_first(run_command, tmp_path):
    turns = erring_turns(["slow", "down", "down", None])
    (tmp_path / "turns.jsonl").write_text("".join(json.dumps(turn) + "\n" for turn in turns))
    assert run_command("ingest", "turns.jsonl").code == run_command("run-once").code == 0
    listed = [json.loads(line) for line in run_command("failures", "--json").stdout.splitlines()]
    assert [(mode["title"], mode["count"], mode["rate"]) for mode in listed] == [(DOWN, 2, 0.5), ("pay: slow", 1, 0.25)]
    assert "50.00%" in run_command("failures").stdout
    assert run_command("failures", "--state", "closed").code == 2
