import pytest

from tests.failures.conftest import by_title, counts, decide, ungrouped
from tests.support.access import open_as_root, with_token
from tests.support.grouping_model import erring_turns, faulty_turns

DOWN, SLOW = "pay: down", "pay: slow"


@pytest.fixture
def two_modes(watch_on_each):
    watch_on_each.ingest(erring_turns(["down"] * 4 + ["slow"] * 3))
    return watch_on_each, *by_title(watch_on_each).values()


def test_a_merge_holds_for_later_turns_and_a_split_undoes_it(two_modes):
    watch, down, slow = two_modes
    assert decide(watch, slow, "merge", into=down["id"])["id"] == down["id"]
    watch.ingest(erring_turns(["slow"], name="later"))
    assert counts(watch) == {DOWN: 8}
    assert watch.http.get(f"/api/v1/failure-modes/{slow['id']}").json()["id"] == down["id"]

    decide(watch, down, "split", turns=["t4"], title="Payments are slow")
    watch.ingest(erring_turns(["slow"], name="last"))
    assert counts(watch) == {"Payments are slow": 5, DOWN: 4}


def test_reassigned_turns_stay_when_they_are_revised(two_modes):
    watch, down, slow = two_modes
    decide(watch, down, "reassign", turns=["t0"], to=slow["id"])
    decide(watch, down, "reassign", turns=["t1"], to=None)
    decide(watch, down, "split", turns=["t2"], title="Only this one")
    watch.ingest([turn | {"output": "Revised."} for turn in erring_turns(["down"] * 4 + ["slow"] * 3)])
    assert (counts(watch), ungrouped(watch)["one_offs"]) == ({SLOW: 4, DOWN: 1, "Only this one": 1}, 1)


def test_a_title_is_scrubbed_audited_and_not_overwritten_unseen(two_modes):
    watch, down, _ = two_modes
    renamed = decide(watch, down, "rename", title="Fails for kim@example.com", replaces=DOWN)
    assert renamed["title"].startswith("Fails for <EMAIL_") and renamed["description"] == down["description"]
    second = watch.http.post(f"/api/v1/failure-modes/{down['id']}/rename", json={"title": "Mine", "replaces": DOWN})
    assert second.status_code == 409
    assert [(e["action"], e["target"]) for e in watch.items("audit")] == [("failure_mode.rename", down["id"])]


def test_bad_decisions_are_refused_and_change_nothing(watch):
    watch.ingest([*erring_turns(["down"] * 2), *erring_turns(["slow"], project="other", name="o")])
    down, other = by_title(watch).values()
    refused = [
        ("nothing", "ignore", {}, 404),
        (down["id"], "merge", {"into": down["id"]}, 400),
        (down["id"], "merge", {"into": other["id"]}, 400),
        (down["id"], "rename", {"title": " "}, 400),
        (down["id"], "rename", {"title": "x" * 201}, 400),
        (down["id"], "split", {"turns": ["t0", "o0"], "title": "New"}, 400),
        (down["id"], "reassign", {"turns": [], "to": None}, 400),
        (down["id"], "fix-shipped", {"time": "2999-01-01"}, 400),
    ]
    for id_, action, body, status in refused:
        assert watch.http.post(f"/api/v1/failure-modes/{id_}/{action}", json=body).status_code == status, (action, body)
    watch.run()
    assert counts(watch) == {DOWN: 2, SLOW: 1}


def test_people_s_categories_are_failure_modes(watch):
    watch.ingest([*faulty_turns([None] * 3), *erring_turns(["down"], name="e")])
    categories = {"t0": "Wrong price", "t1": "wrong  price.", "t2": "Pay: down"}
    watch.post("labels", [{"turn_id": id_, "label": "fail", "category": name} for id_, name in categories.items()])
    watch.run()
    assert {title.lower().strip("."): count for title, count in counts(watch).items()} == {"wrong price": 2, DOWN: 2}
    assert sorted(mode["only_labelled"] for mode in watch.items("failure-modes")) == [False, True]
    assert {row["category"]: row["turns"] for row in watch.items("categories")} == counts(watch)

    watch.http.delete("/api/v1/labels", params={"turn_id": "t2"})
    watch.post("labels", [{"turn_id": id_, "label": "pass"} for id_ in ("t0", "t1")])
    watch.run()
    assert counts(watch) == {DOWN: 1}


def test_a_person_sees_and_changes_only_their_projects(open_watch):
    open_watch().ingest([*erring_turns(["down"], project="mine"), *erring_turns(["slow"], project="theirs")])
    watch = open_as_root(open_watch)
    mine, theirs = (f"/api/v1/failure-modes/{by_title(watch)[title]['id']}" for title in (DOWN, SLOW))
    reviewer, viewer = (with_token(watch, role, ["mine"]) for role in ("reviewer", "viewer"))
    assert [mode["title"] for mode in viewer.get("/api/v1/failure-modes").json()["items"]] == [DOWN]
    assert reviewer.get(theirs).status_code == reviewer.post(f"{theirs}/ignore").status_code == 404
    assert (viewer.post(f"{mine}/ignore").status_code, reviewer.post(f"{mine}/ignore").status_code) == (403, 200)
