import json

import pytest

TURNS = [{"id": id_, "input": "Hi", "output": "OK"} for id_ in ("t1", "t2", "ann@example.com")]


def stored(watch):
    return [(row["turn_id"], row["judge"], row["label"], row["random"]) for row in watch.items("labels")]


def test_a_label_is_replaced_and_taken_back(watch_on_each):
    watch = watch_on_each
    watch.ingest(TURNS)
    label = {"turn_id": "t1", "judge": "answered", "label": "pass", "random": True}
    assert [watch.post("labels", label)["changed"] for _ in range(2)] == [1, 0]
    watch.post("labels", [label | {"label": "fail", "random": False}, {"turn_id": "t1", "label": "fail"}])
    assert stored(watch) == [("t1", None, "fail", False), ("t1", "answered", "fail", True)]
    undo = "/api/v1/labels?turn_id=t1&judge=answered"
    watch.http.delete(undo)
    assert stored(watch)[1] == ("t1", "answered", "pass", True)
    assert [watch.http.delete(undo).status_code for _ in range(2)] == [204, 404]


def test_free_text_is_scrubbed_and_a_pseudonymised_turn_is_found(watch):
    watch.ingest(TURNS)
    watch.post(
        "labels", {"turn_id": "ann@example.com", "label": "fail", "note": "mail bob@example.com", "by": "c@example.com"}
    )
    assert len(stored(watch)) == 1
    assert "example.com" not in json.dumps(watch.items("labels"))


@pytest.mark.parametrize(
    ("wrong", "cause"),
    [
        ({"turn_id": "t9"}, "no stored turn"),
        ({"label": "maybe"}, "'pass' or 'fail'"),
        ({"judge": "answerd"}, "Did you mean 'answered'"),
        ({"probability": 0}, "probability"),
        ({"turn_id": "t2"}, "several projects"),
    ],
)
def test_one_bad_label_refuses_the_request(watch, wrong, cause):
    watch.ingest([*TURNS, TURNS[1] | {"project": "other"}])
    good = {"turn_id": "t1", "label": "pass"}
    response = watch.http.post("/api/v1/labels", json=[good, good | wrong])
    assert (response.status_code, stored(watch)) == (400, [])
    assert response.json()["detail"].startswith("record 2: ")
    assert cause in response.json()["detail"]


def test_a_sheet_is_imported_as_people_save_it_even_before_its_turns_settle(watch, run_command, tmp_path):
    watch.post("turns", TURNS)
    sheet = 'Review, week 49\r\n\r\nTurn ID;Label;Note\r\nt1; PASS ;\r\nt2;Fail;"rude; slow"\r\nt3;;\r\nt9;pass;\r\n'
    (tmp_path / "labels.csv").write_text(sheet, "utf-8-sig")
    result = run_command("labels", "import", "labels.csv", "--random", "--judge", "answered")
    assert (result.code, "line 7: turn_id: no stored turn" in result.stderr) == (2, True)
    watch.run()
    assert stored(watch) == [("t1", "answered", "pass", True), ("t2", "answered", "fail", True)]

    (tmp_path / "again.jsonl").write_text(run_command("labels", "list", "--json").stdout)
    assert "2 labels read, 0 new" in run_command("labels", "import", "again.jsonl").stderr


def test_a_file_without_labels_is_refused(run_command, tmp_path):
    (tmp_path / "labels.csv").write_text("turn_id,grade\nt1,pass\n")
    result = run_command("labels", "import", "labels.csv")
    assert (result.code, "label" in result.stderr) == (2, True)
