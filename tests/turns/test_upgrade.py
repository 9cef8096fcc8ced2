import json
import shutil
from contextlib import closing

import yaml

from monitor.store import baseline_restarts, verdicts
from monitor.turns.upgrade import CHANGE
from tests.release.stored import RELEASES
from tests.support.watch import Watch


def upgrades(watch):
    return [change for change in watch.items("changes", since="2020-01-01") if change["name"] == CHANGE]


def test_an_upgrade_is_recorded_once_and_restarts_the_baselines(tmp_path):
    release = RELEASES / "0.1.0"
    shutil.unpack_archive(release / "data.zip", tmp_path)
    with closing(Watch(tmp_path, **yaml.safe_load((release / "turnwatch.yaml").read_bytes()))) as watch:
        watch.now = json.loads((release / "views.json").read_bytes())["now"]
        for id_ in ("one", "two"):
            watch.ingest([{"id": id_, "input": "Hello?", "output": "Hello."}])
        with watch.monitor.store.read() as db:
            restarts = baseline_restarts.read(db)
            series = {series.judge: str(pk) for pk, series in verdicts.all_series(db).items()}
        assert len(upgrades(watch)) == 1
    assert restarts.keys() == {series["answered"], "cost", "signal:error", "signal:abandonment"}
    assert all(len(times) == 1 for times in restarts.values())


def test_a_new_store_records_no_upgrade(watch_on_each):
    watch_on_each.ingest([{"input": "Hello?", "output": "Hello."}])
    assert upgrades(watch_on_each) == []
