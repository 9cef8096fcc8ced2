"""The recipes of docs/sending.md, run with the real clients against a real server."""

import os
import re
import subprocess
import sys

from tests.docs.pages import blocks
from tests.support.needs import ROOT
from tests.support.processes import eventually, free_port

PAGE = ROOT / "docs" / "sending.md"


def test_each_recipe_gives_its_turn_and_its_client_logs_nothing(cli):
    grpc_port = free_port()
    cli.configure(ingest={"grpc_port": grpc_port})
    server = cli.serve()

    def local(text):
        return text.replace("http://127.0.0.1:4318", server.url)

    for_otel, for_langfuse = (dict(re.findall(r"export (\w+)=(.*)", local(block))) for block in blocks(PAGE, "sh"))
    over_http, langfuse, plain = map(local, blocks(PAGE, "python"))
    over_grpc = over_http.replace("proto.http", "proto.grpc").replace(
        "OTLPSpanExporter()", f"OTLPSpanExporter('http://127.0.0.1:{grpc_port}')"
    )
    for script, env in ((over_http, for_otel), (over_grpc, for_otel), (langfuse, for_langfuse), (plain, {})):
        ran = subprocess.run([sys.executable, "-c", script], env=os.environ | env, capture_output=True, text=True)
        assert (ran.returncode, ran.stderr) == (0, "")

    eventually(lambda: server.drained()["turns"] == 4)
    turns = server.items("turns")
    said = {(t["input"], t["output"], t["session_id"], t["user_id"], *t["tags"]) for t in turns}
    assert said == {("Where is my order?", "It ships on Friday.", "s1", "u7", "shipping")}
    assert ["thumbs_down" in turn["signals"] for turn in turns] == [False, False, True, True]
    assert [(turn["project"], turn["release"]) for turn in turns[:2]] == [("shop", "v42")] * 2
    assert all(turn["verdicts"] for turn in turns)
    assert server.status()["problems"] == []


def test_langfuses_sdk_sends_to_both_and_is_told_why_turnwatch_has_no_prompts(cli, webhook):
    server = cli.serve()
    prompt = {"type": "text", "name": "shipping", "version": 1, "prompt": "It ships on {{day}}."}
    webhook.answer = lambda _: (200, prompt | {"config": {}, "labels": [], "tags": []}, {})
    (recipe,) = blocks(ROOT / "docs" / "langfuse.md", "python")
    pointed_here = f"""
here = Langfuse(public_key="pk-2", secret_key="sk", base_url="{server.url}", tracing_enabled=False)
for fetch in (here.get_prompt, here.get_dataset):
    try:
        fetch("shop/shipping")
    except Exception as error:
        print(error)
"""
    script = recipe.replace("http://127.0.0.1:4318", server.url) + pointed_here
    env = os.environ | {"LANGFUSE_BASE_URL": webhook.url, "LANGFUSE_PUBLIC_KEY": "pk", "LANGFUSE_SECRET_KEY": "sk"}
    ran = subprocess.run([sys.executable, "-c", script], env=env, capture_output=True, text=True)
    assert (ran.returncode, ran.stdout.count("keeps no prompts or datasets")) == (0, 2), ran.stderr

    eventually(lambda: server.drained()["turns"] == 1)
    (turn,) = server.items("turns")
    assert (turn["input"], turn["output"], turn["session_id"]) == ("Where is my order?", "It ships on Friday.", "s1")
    assert "/api/public/otel/v1/traces" in [request.path for request in webhook.requests]
