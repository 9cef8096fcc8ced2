import json

from monitor.core.clock import HOUR
from tests.support.access import add_person, logged_in, trail, with_token

TURNS = [
    {"id": f"t-{project}", "project": project, "input": "Hi", "output": "", "user_id": "customer-77"}
    for project in ("shop", "bank")
]


def test_a_lookup_and_an_erasure_name_the_customer_by_the_same_hash(open_watch, root, run_command):
    open_watch().ingest(TURNS)
    viewer = with_token(root, "viewer", ["shop"])
    for path in ("/turns", "/api/v1/turns", "/turns"):
        assert viewer.get(path, params={"user": "customer-77"}).is_success
    root.now += HOUR + 1
    viewer.get("/turns", params={"user": "customer-77"})
    root.items("turns", user="customer-77", project="bank")
    root.post("forget", {"user": "customer-77", "project": "shop"})
    entries = list(map(json.loads, run_command("audit", "--user", "customer-77", "--json").stdout.splitlines()))
    assert sorted((entry["via"], entry["action"], entry["project"]) for entry in entries) == [
        ("token", "customer.erase", "shop"),
        ("token", "customer.lookup", "bank"),
        ("token", "customer.lookup", "shop"),
        ("token", "customer.lookup", "shop"),
    ]
    assert "customer-77" not in json.dumps(root.items("audit"))


def test_labels_are_signed_and_recorded_without_their_notes(open_watch, root):
    open_watch().ingest(TURNS)
    add_person(root, "kim@example.com", "reviewer")
    kim = logged_in(root, "kim@example.com")
    own = {"turn_id": "t-shop", "label": "fail", "note": "zebrafish", "category": "zebrafish"}
    for _ in range(2):
        assert kim.post("/api/v1/labels", json=[own, {"turn_id": "t-bank", "label": "pass", "by": "ann"}]).is_success
    assert {label["by"] for label in root.items("labels")} == {"kim@example.com", "ann (unverified)"}
    assert kim.get("/review/category", params={"name": "zebrafish", "download": 1, "project": "shop"}).is_success
    assert kim.delete("/api/v1/labels", params={"turn_id": "t-shop"}).is_success
    assert trail(root, project="shop") == [
        ("kim@example.com", "label.save", "t-shop"),
        ("kim@example.com", "export.labels", None),
        ("kim@example.com", "label.undo", "t-shop"),
    ]
    assert "zebrafish" not in json.dumps(root.items("audit"))


def test_a_higher_role_in_one_project_gives_nothing_in_another(open_watch, root):
    open_watch().ingest(TURNS)
    add_person(root, "kim", "viewer")
    root.http.put(
        "/api/v1/users/kim/roles", json={"roles": [{"role": "viewer"}, {"role": "admin", "projects": ["shop"]}]}
    )
    kim = logged_in(root, "kim")
    labelled = [kim.post("/api/v1/labels", json={"turn_id": t["id"], "label": "fail"}).is_success for t in TURNS]
    assert labelled == ["data-post" in kim.get(f"/turns/{t['id']}").text for t in TURNS] == [True, False]
    root.post("labels", {"turn_id": "t-bank", "label": "fail"})
    assert [entry["target"] for entry in kim.get("/api/v1/audit").json()["items"]] == ["t-shop"]
    assert kim.post("/api/v1/forget", json={"user": "customer-77"}).json()["turns"] == 1
    assert [turn["id"] for turn in root.items("turns")] == ["t-bank"]


def test_a_search_is_a_lookup_only_if_it_names_a_customer(open_watch, root, run_command):
    open_watch().ingest([TURNS[0] | {"input": "Write to ann@example.com"}])
    root.items("turns", search="write")
    assert trail(root) == []
    root.items("turns", search="ann@example.com")
    run_command("turns", "--search", "customer-77")
    assert len(trail(root, action="customer.lookup")) == 2
    for option in (["--value", "Ann@example.com"], ["--user", "customer-77"]):
        assert run_command("audit", *option).stdout.count("customer.lookup") == 1
