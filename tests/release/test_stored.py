import json
import shutil
from contextlib import closing

import pytest
import yaml

from exporters import read_cases
from tests.release.stored import RELEASES, open_store, views
from tests.support.in_process import turnwatch


@pytest.fixture(params=sorted(RELEASES.iterdir()), ids=lambda release: release.name)
def release(request, tmp_path):
    folder = shutil.copytree(request.param, tmp_path / "release")
    shutil.unpack_archive(folder / "data.zip", folder / ".turnwatch")
    return folder


def as_far_as(then, now):
    """`now`, less the fields that were added since `then`."""
    if isinstance(then, dict) and isinstance(now, dict):
        return {key: as_far_as(then[key], now[key]) for key in then if key in now}
    if isinstance(then, list) and isinstance(now, list) and len(then) == len(now):
        return list(map(as_far_as, then, now))
    return now


def test_a_released_store_shows_every_field_and_value_that_it_showed(release, database_url):
    settings = yaml.safe_load((release / "turnwatch.yaml").read_bytes()) | {"database_url": database_url}
    if database_url:
        (release / "turnwatch.yaml").write_text(yaml.safe_dump(settings))
        assert turnwatch(release, "restore", ".turnwatch").code == 0
    then = json.loads((release / "views.json").read_bytes())
    with closing(open_store(release, settings)) as watch:
        watch.now = then.pop("now")
        assert as_far_as(then, views(watch, then.keys() - {"status"})) == then
        watch.ingest([{"id": "new", "input": "Hello?", "output": ""}])
        assert watch.verdicts("new")["answered"] == "fail"


def test_a_released_golden_file_is_read_whole_and_gains_no_copies(release):
    lines = (release / "golden.jsonl").read_text(encoding="utf-8").splitlines()
    records = list(map(json.loads, lines))
    assert as_far_as(records, [case.record() for case in read_cases(release / "golden.jsonl")]) == records

    (release / "golden.jsonl").write_text("\n".join(lines[1:]) + "\n", encoding="utf-8")
    assert turnwatch(release, "harvest").code == 0
    inputs = [case.input for case in read_cases(release / "golden.jsonl")]
    assert [inputs.count(record["input"]) for record in records] == [0, 1, 1]


def test_a_released_baseline_is_compared_with(release):
    gate = ["gate", "golden.jsonl", "--split", "all", "--command", "echo два дні", "--baseline", "baseline.json"]
    assert turnwatch(release, *gate).code == 0
