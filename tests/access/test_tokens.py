import grpc
import pytest

from monitor.processes.grpc_and_kafka import receiving_grpc
from tests.support.access import bearer, is_let_in, open_as_root, visitor, with_token
from tests.support.processes import free_port
from tests.support.traffic import otlp, root_span

TURN = {"id": "t", "input": "Hi", "output": "Hello", "project": "other"}


def test_a_token_works_and_stops_at_once_with_no_restart(root, run_command):
    created = run_command("tokens", "create", "ci", "--role", "viewer", "--project", "shop")
    client = visitor(root, **bearer(created.stdout.strip()))
    assert is_let_in(client)
    listed = run_command("tokens").stdout
    assert "viewer in shop" in listed and created.stdout.strip() not in listed
    assert run_command("tokens", "create", "ci", "--role", "admin").code == 2
    assert run_command("tokens", "revoke", "ci").code == 0
    assert not is_let_in(client)


def test_a_created_sender_writes_only_to_its_project(root_on_each):
    sender = with_token(root_on_each, "sender", ["shop"])
    secret = sender.headers["authorization"].removeprefix("Bearer ")
    assert sender.post("/api/v1/turns", json=TURN).is_success
    assert visitor(root_on_each).post("/api/v1/turns", json=TURN | {"id": "u"}, auth=("any", secret)).is_success
    root_on_each.run()
    assert [turn["project"] for turn in root_on_each.items("turns")] == ["shop", "shop"]
    two = {"name": "two", "role": "sender", "projects": ["a", "b"]}
    assert root_on_each.http.post("/api/v1/tokens", json=two).status_code == 400


def test_grpc_takes_a_created_token_until_it_is_revoked(open_watch):
    watch = open_as_root(open_watch, ingest={"grpc_port": (port := free_port())})
    metadata = [("authorization", with_token(watch, "sender", ["shop"]).headers["authorization"])]
    with receiving_grpc(watch.monitor, "127.0.0.1"), grpc.insecure_channel(f"127.0.0.1:{port}") as channel:
        export = channel.unary_unary("/opentelemetry.proto.collector.trace.v1.TraceService/Export")
        export(otlp(root_span(1, "Hi", "Hello")), metadata=metadata)
        watch.http.delete("/api/v1/tokens/sender-shop")
        with pytest.raises(grpc.RpcError) as refused:
            export(otlp(root_span(2, "Hi", "Hello")), metadata=metadata)
    assert refused.value.code() == grpc.StatusCode.UNAUTHENTICATED
    watch.run()
    assert [turn["project"] for turn in watch.items("turns")] == ["shop"]


def test_a_configured_token_is_limited_to_its_projects_even_one_stored_under_a_pseudonym(open_watch):
    open_watch().ingest([TURN | {"id": f"t{n}", "project": p} for n, p in enumerate(["shop", "a@example.com", "bank"])])
    watch = open_watch(access={"read_tokens": ["all", {"token": "some", "projects": ["shop", "a@example.com"]}]})
    for token, expected in {"all": {"t0", "t1", "t2"}, "some": {"t0", "t1"}}.items():
        assert {
            turn["id"] for turn in watch.http.get("/api/v1/turns", headers=bearer(token)).json()["items"]
        } == expected


@pytest.mark.parametrize(
    ("access", "message"),
    [
        ({"read_tokens": [{"token": "a", "projects": []}]}, "read_tokens[0].projects"),
        ({"read_tokens": [{"token": "a", "project": "shop"}]}, "Did you mean 'projects'"),
        ({"oidc": {"issuer": "login.example.com", "client_id": "a"}}, "oidc.issuer"),
        ({"proxy": {"header": "a", "addresses": ["::1"], "roles": [{"group": "g", "role": "admin"}]}}, "groups_header"),
    ],
)
def test_a_mistake_in_the_settings_is_named(run_command, access, message):
    ran = run_command("tokens", access=access)
    assert (ran.code, message in ran.stderr) == (2, True), ran.stderr
