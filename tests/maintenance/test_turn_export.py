import csv
import json

import pytest
from pyarrow import parquet

from monitor.core.clock import DAY, iso
from tests.support.watch import NOW

each_format = pytest.mark.parametrize("ending", ["jsonl", "CSV", "parquet"])


def rows_in(folder):
    rows = []
    for path in sorted(folder.glob("turns*"), key=lambda path: path.stem):
        if path.suffix == ".parquet":
            rows += parquet.read_table(path).to_pylist()
        elif path.suffix != ".progress":
            with path.open(encoding="utf-8-sig", newline="") as file:
                rows += csv.DictReader(file) if path.suffix == ".CSV" else map(json.loads, file)
    return rows


def turn(id_, **fields):
    return {"id": id_, "input": "Де посилка?", "output": "Їде."} | fields


@each_format
def test_verdicts_and_signals_are_flat_columns(watch, run_command, tmp_path, ending):
    thumb = {"name": "thumbs", "value": 0}
    watch.ingest([turn("a", input="=1+1\nДе?", output="", feedback=[thumb], latency_ms=20, tags=["x"]), turn("b")])
    ran = run_command("turns", "--out", f"out/turns.{ending}")
    assert (ran.code, "2 turns" in ran.stderr) == (0, True)
    first, second = rows_in(tmp_path / "out")
    assert (first["verdict.answered"], first["reason.answered"], second["verdict.answered"]) == (
        "fail",
        "no answer",
        "pass",
    )
    assert [str(row["signal.thumbs_down"]).lower() for row in (first, second)] == ["true", "false"]
    assert (first["input"], float(first["latency_ms"])) == ("'" * (ending == "CSV") + "=1+1\nДе?", 20)
    assert [entry["action"] for entry in watch.items("audit")] == ["export.turns"]


@each_format
def test_a_continued_export_has_each_turn_once(open_watch, run_command, tmp_path, ending):
    def export():
        assert run_command("turns", "--out", f"out/turns.{ending}", "--continue").code == 0
        return [row["id"] for row in rows_in(tmp_path / "out")]

    watch = open_watch()
    watch.ingest([turn("first")])
    watch.post("turns", [turn("unsettled")])
    assert export() == export() == ["first"]
    watch.ingest([turn("late", time=iso(NOW - DAY))])
    assert export() == ["first", "late", "unsettled"]
    open_watch(judges=[{"check": "no_refusal"}]).ingest([turn("new judge")])
    assert export()[3:] == ["new judge"]
    assert rows_in(tmp_path / "out")[-1]["verdict.no_refusal"] == "pass"


def test_what_a_run_wrote_before_it_was_cut_short_is_replaced(watch_on_each, database_url, run_command, tmp_path):
    for id_ in "ab":
        watch_on_each.ingest([turn(id_)])
        run_command("turns", "--out", "turns.jsonl", "--continue", database_url=database_url)
        assert [row["id"] for row in rows_in(tmp_path)][-1] == id_
        with (tmp_path / "turns.jsonl").open("a") as file:
            file.write('{"id": "half a li')


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--out", "turns.xlsx"], ".parquet"),
        (["--continue"], "needs --out"),
        (["--out", "turns.csv", "--continue", "--tag", "x"], "other filters"),
        (["--out", "turns.csv"], "Add --continue"),
    ],
)
def test_a_mistake_is_named_and_changes_nothing(watch, run_command, tmp_path, arguments, cause):
    watch.ingest([turn("a")])
    run_command("turns", "--out", "turns.csv", "--continue")
    before = (tmp_path / "turns.csv").read_bytes()
    ran = run_command("turns", *arguments)
    assert (ran.code, cause in ran.stderr, (tmp_path / "turns.csv").read_bytes()) == (2, True, before)


def test_starting_again_is_refused_while_later_files_of_the_old_export_remain(watch, run_command, tmp_path):
    for id_ in "ab":
        watch.ingest([turn(id_)])
        run_command("turns", "--out", "turns.parquet", "--continue")
    (tmp_path / "turns.parquet.progress").unlink()
    for options in (["--continue"], []):
        ran = run_command("turns", "--out", "turns.parquet", *options)
        assert (ran.code, "turns-0002.parquet" in ran.stderr, len(rows_in(tmp_path))) == (2, True, 2)
    (tmp_path / "turns-0002.parquet").unlink()
    (tmp_path / "turns-2026.parquet").write_bytes((tmp_path / "turns.parquet").read_bytes())
    assert run_command("turns", "--out", "turns.parquet", "--continue").code == 0
