import os

from tests.support.processes import eventually
from tests.support.traffic import model_span, otlp, root_span

# Every Python process of the server loads this. It notes each address, and lets nothing leave the machine.
WATCH_SOCKETS = """
import sys

def note(event, arguments):
    if event in ("socket.connect", "socket.sendto", "socket.getaddrinfo", "socket.gethostbyname"):
        address = arguments[1] if event in ("socket.connect", "socket.sendto") else (*arguments, None)
        if isinstance(address, tuple):
            host = address[0].decode() if isinstance(address[0], bytes) else address[0]
            with open({log!r}, "a") as log:
                print(f"{{host}}:{{address[1]}}", file=log)
            if host != "127.0.0.1":
                raise OSError("not on this machine")

sys.addaudithook(note)
"""


def test_it_connects_only_to_what_was_configured(cli, tmp_path, model_server, webhook):
    log = tmp_path / "addresses"
    (tmp_path / "sitecustomize.py").write_text(WATCH_SOCKETS.format(log=str(log)))
    cli.env["PYTHONPATH"] += f"{os.pathsep}{tmp_path}"
    cli.configure(models=model_server.models, alerts={"channels": [{"webhook": webhook.url}]})
    server, question = cli.serve(), "I am Ann Lee, ann@example.co.uk, +44 20 7946 0958. Is https://example.org yours?"
    body = otlp(root_span(1, question, "WRONG"), model_span(1, 2, question))
    server.http.post("/v1/traces", content=body, headers={"content-type": "application/x-protobuf"})
    eventually(lambda: server.items("turns", judge="complete", verdict="fail"))
    assert server.http.get("/").is_success
    assert server.stop() == 0
    for command in (["doctor"], ["harvest"], ["export", "golden.jsonl", "--format", "promptfoo", "--out", "t.yaml"]):
        cli.run(*command)
    assert {f"http://{address}" for address in log.read_text().split()} == {model_server.url, webhook.url}
