import io
import json
import unicodedata

import pytest

from tests.support.access import PASSWORD, add_person, is_let_in, logged_in, open_as_root, trail, visitor

TURNS = [{"id": name, "project": name, "input": "Hi", "output": "Hello"} for name in ("shop", "bank", "lab")]


@pytest.fixture
def users(run_command, monkeypatch):
    def run(*arguments, stdin=f"{PASSWORD}\n"):
        monkeypatch.setattr("sys.stdin", io.StringIO(stdin))
        return run_command("users", *arguments)

    return run


def projects_seen(client):
    return {turn["project"] for turn in client.get("/api/v1/turns").json()["items"]}


def test_the_first_account_turns_the_login_on_with_no_restart(watch, users):
    watch.ingest(TURNS)
    added = users("add", "kim", "--role", "viewer", "--project", "shop", "--project", "lab", "--password-stdin")
    assert added.code == 0
    assert "nothing can send traces" in added.stderr
    assert not is_let_in(watch.http)
    assert watch.http.post("/api/v1/turns", json=TURNS).status_code == 401
    kim = logged_in(watch, "kim")
    assert projects_seen(kim) == {"shop", "lab"}
    users("set-role", "kim", "--role", "reviewer", "--project", "bank")
    assert projects_seen(kim) == {"bank"}
    users("set-role", "kim", "--role", "viewer", "--keep")
    (listed,) = map(json.loads, users("--json").stdout.splitlines())
    assert listed["roles"] == [{"role": "reviewer", "projects": ["bank"]}, {"role": "viewer", "projects": None}]


def test_removing_the_last_account_does_not_open_the_monitor(open_watch, users):
    users("add", "kim", "--role", "admin", "--password-stdin")
    assert users("disable-login").code == 2
    users("remove", "kim")
    running = open_watch()
    assert not is_let_in(running.http)
    assert users("disable-login").code == 0
    assert not is_let_in(running.http)
    assert is_let_in(open_watch().http)


@pytest.mark.parametrize("typed", ["пароль їжака \n", "\ufeffпароль їжака \r\n", "пароль їжака "])
def test_a_name_and_password_work_however_they_were_typed_or_saved(watch, users, typed):
    assert users("add", "Йосип", "--role", "viewer", "--password-stdin", stdin=typed).code == 0
    name, password = (unicodedata.normalize("NFD", text) for text in (" йосип", "пароль їжака "))
    assert is_let_in(logged_in(watch, name, password))


@pytest.mark.parametrize(
    ("arguments", "stdin", "message"),
    [
        (["add", "KIM", "--role", "viewer", "--password-stdin"], PASSWORD, "already"),
        (["add", "ann", "--role", "viewer", "--password-stdin"], "short", "from 8"),
        (["add", "ann", "--role", "viewer"], "", "--password-stdin"),
        (["add", "ann (unverified)", "--role", "viewer", "--no-password"], "", "name: expected"),
        (["add", "ann", "--role", "viewer", "--project", "", "--no-password"], "", "projects: expected"),
        (["remove", "ann"], "", "no account"),
    ],
)
def test_a_mistake_is_named_and_changes_nothing(users, arguments, stdin, message):
    users("add", "kim", "--role", "admin", "--password-stdin")
    before, ran = users("--json").stdout, users(*arguments, stdin=stdin)
    assert (ran.code, message in ran.stderr) == (2, True), ran.stderr
    assert users("--json").stdout == before


def test_changes_of_access_are_in_the_trail_and_no_secret_is_stored(root, tmp_path, run_command):
    add_person(root, "kim", "admin")
    kim = logged_in(root, "kim")
    token = kim.post("/api/v1/tokens", json={"name": "ci", "role": "viewer"}).json()["token"]
    assert kim.delete("/api/v1/tokens/ci").status_code == 204
    assert kim.delete("/api/v1/tokens/ci").status_code == 404
    assert trail(root) == [
        ("root (token)", "user.add", "kim"),
        ("kim", "login.start", None),
        ("kim", "token.create", "ci"),
        ("kim", "token.revoke", "ci"),
    ]
    assert list(map(json.loads, run_command("audit", "--json").stdout.splitlines())) == root.items("audit")
    assert "token.revoke" in run_command("audit", "--who", "kim").stdout
    stored = b"".join(path.read_bytes() for path in (tmp_path / "data").iterdir())
    assert b"$argon2id$" in stored
    assert not any(secret.encode() in stored for secret in (PASSWORD, token, kim.cookies["turnwatch_login"]))


def test_the_trail_is_paged_and_filtered(root_on_each):
    for number in range(5):
        add_person(root_on_each, f"p{number}", "viewer", password=None)
    assert [target for *_, target in trail(root_on_each, limit=2, action="user")] == ["p0", "p1", "p2", "p3", "p4"]
    assert len(trail(root_on_each, who="root", target="p3")) == 1
    assert trail(root_on_each, who="%") == trail(root_on_each, who="\0a") == trail(root_on_each, action="use") == []


def test_a_change_whose_entry_cannot_be_written_does_not_happen(root, monkeypatch):
    with monkeypatch.context() as patched, pytest.raises(ZeroDivisionError):
        patched.setattr("monitor.store.audit.record", lambda *_, **__: 1 / 0)
        add_person(root, "kim", "admin")
    assert root.items("users") == []


def test_an_admin_cannot_lock_themselves_out(root):
    add_person(root, "kim", "admin")
    kim = logged_in(root, "kim")
    assert kim.delete("/api/v1/users/Kim").status_code == 400
    assert kim.put("/api/v1/users/kim/roles", json={"roles": [{"role": "viewer"}]}).status_code == 400
    assert kim.get("/people").status_code == 200


def test_an_open_dashboard_takes_only_an_admin_as_its_first_credential(watch):
    form = {"name": "kim", "password": PASSWORD, "role": "viewer"}
    assert watch.http.post("/actions/people/add", json=form).status_code == 400
    assert watch.http.post("/actions/tokens/create", json=form).status_code == 400
    assert watch.http.post("/actions/people/add", json=form | {"role": "admin"}).status_code == 200


PROXY = {"header": "X-User", "addresses": ["127.0.0.2/32"]}


def test_the_proxys_people_are_admins_until_an_account_says_otherwise(open_watch):
    watch = open_as_root(open_watch, {"proxy": PROXY})
    ann = visitor(watch, "127.0.0.2", **{"x-user": "ann"})
    assert ann.get("/api/v1/users").status_code == 200
    add_person(watch, "Ann", "viewer", password=None)
    assert (is_let_in(ann), ann.get("/api/v1/users").status_code) == (True, 403)
    assert visitor(watch).post("/login", data={"name": "ann", "password": ""}).status_code == 401
    watch.http.delete("/api/v1/users/ann")
    assert not is_let_in(ann)


def test_the_proxys_groups_are_mapped_to_roles(open_watch):
    open_watch().ingest(TURNS)
    roles = [{"group": "підтримка", "role": "viewer", "projects": ["shop"]}, {"user": "Bo", "role": "admin"}]
    watch = open_as_root(open_watch, {"proxy": PROXY | {"groups_header": "X-Groups", "roles": roles}})

    def person(name, groups=""):
        return visitor(watch, "127.0.0.2", **{"x-user": name, "x-groups": groups.encode()})

    assert projects_seen(person("ann", "staff, підтримка")) == {"shop"}
    assert projects_seen(person("bo")) == {"shop", "bank", "lab"}
    assert "cy has no role" in person("cy", "staff").get("/api/v1/turns").json()["detail"]
