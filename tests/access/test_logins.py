from concurrent.futures import ThreadPoolExecutor

import pytest

from monitor.core.clock import MINUTE
from tests.support.access import PASSWORD, add_person, is_let_in, logged_in, open_as_root, trail, visitor

SHARED = {"password": "open sesame"}
ENDINGS = {
    "log out": lambda root, kim: kim.post("/logout"),
    "removal": lambda root, kim: root.http.delete("/api/v1/users/kim"),
    "new password": lambda root, kim: root.http.put("/api/v1/users/kim/password", json={"password": "another one"}),
    "own new password": lambda root, kim: kim.post(
        "/actions/account/password", json={"current": PASSWORD, "password": "another one"}
    ),
    "ended by an admin": lambda root, kim: root.http.delete("/api/v1/users/kim/logins"),
}


def copy_of(client, watch):
    return visitor(watch, cookie=f"turnwatch_login={client.cookies['turnwatch_login']}")


def guess(client, name, password="wrong"):
    return client.post("/login", data={"name": name, "password": password}).status_code


def test_a_login_ends_at_once_in_every_process(open_watch, database_url):
    root, other_process = (open_as_root(open_watch, database_url=database_url) for _ in range(2))
    add_person(root, "ann", "viewer")
    ann = logged_in(root, "ann")
    for ending, end in ENDINGS.items():
        root.http.delete("/api/v1/users/kim")
        add_person(root, "kim", "viewer")
        kim = logged_in(root, "kim")
        copied = copy_of(kim, other_process)
        assert is_let_in(copied)
        assert end(root, kim).status_code < 400
        assert not is_let_in(copied), ending
        assert is_let_in(kim) == (ending == "own new password")
    assert is_let_in(ann)


def test_changing_ones_password_needs_the_current_one(root):
    add_person(root, "kim", "viewer")
    answer = logged_in(root, "kim").post("/actions/account/password", json={"current": "no", "password": "another one"})
    assert answer.status_code == 400
    assert is_let_in(logged_in(root, "kim"))


def test_a_login_with_the_shared_password_ends_on_logging_out_or_when_it_changes(open_watch):
    watch = open_watch(access=SHARED)
    first, second = (logged_in(watch, "", "open sesame") for _ in range(2))
    copied = copy_of(first, watch)
    first.post("/logout")
    assert not is_let_in(copied)
    assert is_let_in(copy_of(second, open_watch(access=SHARED)))
    assert not is_let_in(copy_of(second, open_watch(access={"password": "changed"})))


def test_a_name_typed_with_the_shared_password_never_acts_as_the_account(open_watch):
    open_watch().ingest({"id": "t", "input": "Hi", "output": "Hello"})
    watch = open_as_root(open_watch, SHARED)
    add_person(watch, "kim", "viewer")
    typed = logged_in(watch, "kim", "open sesame")
    assert typed.post("/actions/label/fail", json={"turn_id": "t", "project": "default"}).is_success
    assert [label["by"] for label in watch.items("labels")] == ["kim (unverified)"]
    assert trail(watch, action="login") == [("kim (unverified)", "login.start", None)]
    change = {"current": "open sesame", "password": "another one"}
    assert typed.post("/actions/account/password", json=change).status_code == 400


def test_one_clients_wrong_guesses_lock_out_nobody_else(open_watch):
    watch = open_as_root(open_watch, SHARED)
    for name in ("kim", "ann"):
        add_person(watch, name, "viewer")
    forgetful, elsewhere = visitor(watch, "127.0.0.2"), visitor(watch, "127.0.0.3")
    assert [guess(forgetful, "kim") for _ in range(11)] == [401] * 10 + [429]
    assert guess(forgetful, "KIM", PASSWORD) == guess(forgetful, "a new name", "open sesame") == 429
    assert guess(forgetful, "ann", PASSWORD) == 303
    assert guess(elsewhere, "kim", PASSWORD) == guess(elsewhere, "", "open sesame") == 303
    watch.now += MINUTE
    assert guess(forgetful, "kim", PASSWORD) == 303
    assert {target for *_, target in trail(watch, action="login.failed")} == {"kim"}


def test_right_passwords_are_not_counted_and_parallel_guesses_are(root):
    add_person(root, "kim", "viewer")
    assert {guess(visitor(root), "kim", PASSWORD) for _ in range(12)} == {303}
    with ThreadPoolExecutor(8) as threads:
        answers = list(threads.map(lambda _: guess(visitor(root), "kim"), range(16)))
    assert answers.count(401) == 10


@pytest.mark.parametrize(("peer", "expected"), [("127.0.0.2", 303), ("127.0.0.3", 429)])
def test_clients_are_told_apart_only_behind_a_trusted_proxy(open_watch, peer, expected):
    watch = open_watch(access=SHARED | {"trusted_proxies": ["127.0.0.2"]})
    for number in range(10):
        guess(visitor(watch, peer, **{"x-forwarded-for": f"127.0.1.{number}, 127.0.0.8:{5000 + number}"}), "")
    assert guess(visitor(watch, peer, **{"x-forwarded-for": "127.0.0.8"}), "", "open sesame") == 429
    assert guess(visitor(watch, peer, **{"x-forwarded-for": "127.0.0.9"}), "", "open sesame") == expected


def test_with_only_an_ingest_token_the_page_and_the_doctor_explain(open_watch, run_command):
    access = {"ingest_tokens": [{"token": "send"}]}
    page = open_watch(access=access).http.get("/", headers={"accept": "text/html"})
    assert (page.status_code, page.headers["content-type"]) == (401, "text/html; charset=utf-8")
    assert "turnwatch users add" in page.text
    assert "nobody can open the dashboard" in run_command("doctor", access=access).stdout


def test_an_unknown_page_is_a_page_and_an_unknown_route_is_json(watch):
    page = watch.http.get("/no/such/page")
    assert (page.status_code, "Go to the overview" in page.text) == (404, True)
    assert watch.http.get("/api/v1/nothing").json() == {"detail": "Not Found"}
