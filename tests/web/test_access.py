import pytest
from fastapi.testclient import TestClient
from google.rpc import code_pb2
from google.rpc.status_pb2 import Status

from monitor.core.clock import DAY
from tests.support.access import bearer

ACCESS = {
    "password": "open sesame",
    "ingest_tokens": [{"token": "send", "project": "shop"}, {"public_key": "pk", "secret_key": "sk", "project": "lf"}],
    "read_tokens": ["look"],
    "admin_tokens": ["rule"],
}
TURN = {"id": "t", "input": "Hi", "project": "other"}


@pytest.fixture
def locked(open_watch):
    return open_watch(access=ACCESS)


def test_a_sender_writes_only_to_its_project(locked):
    assert locked.http.post("/api/v1/turns", json=TURN, headers=bearer("send")).is_success
    assert locked.http.post("/api/v1/turns", json=TURN, auth=("pk", "sk")).is_success
    assert locked.http.post("/api/v1/turns", json=TURN, auth=("pk", "wrong")).status_code == 401
    locked.http.headers.update(bearer("look"))
    locked.run()
    assert {turn["project"] for turn in locked.items("turns")} == {"shop", "lf"}
    assert locked.problems()["unauthorised_requests"]["count"] == 1


def test_only_an_admin_token_writes(locked):
    assert locked.http.post("/api/v1/forget", json={"user": "u"}, headers=bearer("look")).status_code == 403
    assert locked.http.post("/api/v1/forget", json={"user": "u"}, headers=bearer("rule")).status_code == 200


def test_a_token_needs_no_listed_host_and_may_ask_for_a_harvest(open_watch):
    watch = open_watch(access=ACCESS, public_url="https://turnwatch.example.com")
    internal = {"host": "turnwatch:4318"}
    assert watch.http.get("/api/v1/status", headers=internal | bearer("wrong")).status_code == 403
    assert watch.http.post("/api/v1/harvest", json={}, headers=internal | bearer("look")).status_code == 200


def test_an_otlp_sender_is_refused_in_its_own_encoding(locked):
    assert Status.FromString(locked.send_otlp(b"").content).code == code_pb2.UNAUTHENTICATED


def test_a_login_returns_to_the_wanted_page_and_expires(locked):
    page = locked.http.get("/api/v1/status?a=1", headers={"accept": "text/html"})
    assert 'name="next" value="/api/v1/status?a=1"' in page.text
    assert "backlog" in locked.http.post("/login", data={"password": "open sesame", "next": "/api/v1/status"}).json()
    locked.now += 15 * DAY
    assert locked.http.get("/api/v1/status").status_code == 401


@pytest.mark.parametrize("target", ["//example.test", "/\\example.test", "https://example.test", "/\t/example.test"])
def test_a_login_never_leads_to_another_site(locked, target):
    response = locked.http.post("/login", data={"password": "open sesame", "next": target}, follow_redirects=False)
    assert response.headers["location"] == "/"


def test_guessing_is_slowed(locked):
    answers = [locked.http.post("/login", data={"password": str(guess)}).status_code for guess in range(11)]
    assert answers == [401] * 10 + [429]


def test_a_proxy_header_counts_only_from_the_proxy(open_watch):
    watch = open_watch(access={"proxy": {"header": "X-User", "addresses": ["127.0.0.2/32"]}})
    from_proxy = TestClient(watch.http.app, client=("127.0.0.2", 1))
    assert from_proxy.get("/api/v1/status", headers={"x-user": "ann"}).status_code == 200
    assert from_proxy.get("/api/v1/status").status_code == 401
    assert watch.http.get("/api/v1/status", headers={"x-user": "ann"}).status_code == 401


def test_other_sites_can_neither_read_nor_write_an_open_monitor(watch):
    assert watch.http.get("/api/v1/status", headers={"host": "example.test"}).status_code == 403
    for headers in ({"origin": "http://example.test"}, {"origin": "null"}, {"sec-fetch-site": "same-site"}):
        assert watch.http.post("/api/v1/turns", json=TURN, headers=headers).status_code == 403
    own = watch.http.post("/api/v1/turns", json=TURN, headers={"origin": "http://127.0.0.1:4318"})
    assert own.is_success
    assert "default-src 'self'" in own.headers["content-security-policy"]


def test_serve_refuses_a_public_address_without_credentials(cli):
    assert "needs credentials" in cli.run("serve", "--host", "0.0.0.0", "--port", "0", code=2).stderr
