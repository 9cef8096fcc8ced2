import json
import shutil
import sqlite3
from contextlib import closing

import pytest

from tests.release.stored import RELEASES
from tests.review.test_calibration import ASKED, CHECK, calibration, mixed, traffic
from tests.support.access import add_person, logged_in, open_as_root
from tests.support.watch import Watch

TURN = {"id": "t1", "input": "Hi", "output": "OK"}


def stored(watch):
    return [(label["by"], label["label"], label["note"]) for label in watch.items("labels")]


def test_each_person_keeps_their_own_label_and_takes_back_only_that(open_watch, database_url):
    open_watch(database_url=database_url).ingest([TURN])
    watch = open_as_root(open_watch, database_url=database_url)
    add_person(watch, "ann", "reviewer")
    ann, undo = logged_in(watch, "ann"), "/api/v1/labels?turn_id=t1"
    ann.post("/api/v1/labels", json={"turn_id": "t1", "label": "fail", "note": "rude"})
    for by, label in (("Bob", "fail"), ("bob ", "pass"), (None, "fail")):
        watch.post("labels", {"turn_id": "t1", "label": label, "by": by})
    assert stored(watch) == [("ann", "fail", "rude"), ("bob", "pass", None), (None, "fail", None)]

    assert ann.delete(f"{undo}&by=bob").status_code == 404
    assert [ann.delete(undo).status_code for _ in range(2)] == [204, 404]
    watch.http.delete(f"{undo}&by=BOB")
    assert stored(watch) == [("Bob", "fail", None), (None, "fail", None)]
    watch.http.delete(undo)
    assert stored(watch) == [("Bob", "fail", None)]


def test_people_named_by_address_stay_apart_and_an_export_doubles_nobody(watch):
    watch.ingest([TURN])
    watch.post("labels", [{"turn_id": "t1", "label": "pass", "by": f"{name}@example.com"} for name in "aba"])
    exported = watch.items("labels")
    assert (len(exported), "example.com" in json.dumps(exported)) == (2, False)
    assert watch.post("labels", exported)["changed"] == 0


def test_agreement_between_people_and_a_rate_that_counts_each_turn_once(open_watch, run_command):
    watch = open_watch(judges=[CHECK])
    turns, labels = traffic([(True, True)] * 30 + [(False, False)] * 10)
    watch.ingest(turns)
    watch.post("labels", [label | {"by": "ann", "random": True} for label in labels])
    assert calibration(watch)["between_people"] is None

    second = [label | {"label": False} for label in labels[:4]] + labels[4:10] + labels[30:]
    watch.post("labels", [label | {"by": "bob", "random": True} for label in second])
    found, corrected = calibration(watch), watch.rate("right")["corrected"]
    assert (found["labels"], found["disputed"]) == (40, 4)
    assert found["between_people"] == {"n": 20, "agreement": 0.8, "kappa": 0.6}
    assert (corrected["labels"], corrected["pass_rate"]) == (40, pytest.approx(28 / 40))
    assert "each other 80% of the time" in run_command("calibrate", "right", judges=[CHECK]).stdout

    watch.post("labels", [label | {"by": "ann", "settles": True} for label in second[:4]])
    after = calibration(watch)
    assert (after["disputed"], after["confusion"]["missed"], after["between_people"]) == (0, 4, found["between_people"])
    assert watch.rate("right")["corrected"]["pass_rate"] == pytest.approx(26 / 40)


def test_overall_labels_only_stand_in_and_never_make_a_judge_unfit(judged):
    watch = judged(judges=[ASKED, {"check": "answered"}])
    turns, labels = traffic(mixed(25, 0, 20, 0))
    watch.ingest(turns)
    watch.post("labels", [label | {"judge": None, "random": True} for label in labels[:40]])
    check = watch.http.get("/api/v1/calibration/answered").json()
    assert (check["fit"], check["needs_labels"], "needs no labels" in check["warnings"][0]) == (None, False, True)
    assert "overall labels do not count" in watch.rate("right")["why_uncorrected"]

    watch.post("labels", labels[40])
    found = calibration(watch)
    assert (found["labels"], found["stand_ins"], found["fit"]) == (41, 40, None)
    assert "40 overall labels" in found["warnings"][-1]
    watch.post("labels", labels[:35])
    found = calibration(watch)
    assert (found["labels"], found["stand_ins"], found["fit"]) == (36, 0, False)


def test_enough_labels_on_a_judge_with_no_rate_do_not_ask_for_0_more(open_watch, model_server, run_command):
    turns, labels = traffic(mixed(20, 10, 0, 0))
    open_watch().ingest(turns)
    config = {
        "models": model_server.models,
        "judges": [ASKED],
        "sampling": {"rate": 1e-9, "min_per_segment_per_hour": 0},
    }
    watch = open_watch(**config)
    watch.post("labels", [label | {"random": True} for label in labels])
    assert "has not seen all labelled turns" in watch.http.get("/judges/right").text
    run_command("calibrate", "right", **config)
    assert "the labels are enough" in watch.http.get("/judges/right").text


def test_a_label_that_replaced_another_persons_in_the_first_release_gives_it_back(tmp_path):
    shutil.unpack_archive(RELEASES / "0.1.0" / "data.zip", tmp_path)
    with closing(sqlite3.connect(tmp_path / "turnwatch.db")) as db, db:
        (turn,) = db.execute("SELECT turn FROM labels").fetchone()
        first = {"turn": turn, "judge": "right", "label": "pass", "time": 1, "by": "Ann", "note": "Fine"}
        db.execute('UPDATE labels SET "by" = ?, replaced = ?', ("Юля", json.dumps(first)))
    with closing(Watch(tmp_path)) as watch:
        watch.post("labels", {"turn_id": "a", "judge": "right", "label": "pass", "by": "Eve"})
        assert stored(watch) == [("Юля", "fail", "It could look"), ("Eve", "pass", None)]
        watch.http.delete("/api/v1/labels?turn_id=a&judge=right&by=юля")
        assert stored(watch) == [("Ann", "pass", "Fine"), ("Eve", "pass", None)]
