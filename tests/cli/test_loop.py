import json
from concurrent.futures import ThreadPoolExecutor

from tests.support.traffic import model_span, otlp, root_span

CONVERSATION = {
    "id": "c",
    "messages": [
        {"role": "user", "content": "Cancel W1"},
        {
            "role": "assistant",
            "content": None,
            "tool_calls": [{"id": "1", "function": {"name": "cancel", "arguments": "{}"}}],
        },
        {"role": "tool", "tool_call_id": "1", "content": "Error: no such order"},
        {"role": "assistant", "content": "I could not find it."},
        {"role": "user", "content": "Bye"},
    ],
}


def test_a_file_goes_from_import_to_the_golden_set(cli):
    lines = "\n".join([json.dumps(CONVERSATION), "{broken", '{"input": "Hi", "output": "Hello"}'])
    assert "line 2" in cli.run("ingest", "-", stdin=lines, code=2).stderr
    cli.run("run-once")
    assert [turn["input"] for turn in cli.json("turns")] == ["Cancel W1", "Bye", "Hi"]
    rows = {row["judge"]: row for row in cli.json("report")}
    assert (rows["answered"]["n"], rows["answered"]["skipped"]) == (2, 1)
    for _ in range(2):
        cli.run("harvest", "--out", "golden.jsonl")
    (case,) = map(json.loads, (cli.folder / "golden.jsonl").read_text().splitlines())
    assert (case["input"], case["criteria"]) == ("Cancel W1", ["no_step_failed"])


def test_a_terminal_without_cyrillic_still_gets_its_table(cli, watch):
    watch.ingest([{"id": "t1", "input": "Де замовлення?"}])
    cli.env["PYTHONIOENCODING"] = "ascii"
    assert "t1" in cli.run("turns").stdout
    assert cli.json("turns")[0]["input"] == "Де замовлення?"


def test_a_bad_config_names_the_key_and_the_fix(cli):
    cli.configure(sampling={"rte": 0.5})
    assert "sampling: unknown key 'rte'. Did you mean 'rate'?" in cli.run("report", code=2).stderr


def test_two_servers_on_one_postgres_report_as_one_does(cli, postgres_url, open_watch):
    cli.configure(database_url=postgres_url)
    with ThreadPoolExecutor() as pool:
        servers = [cli.serve(), cli.serve()]
        roots = [root_span(i, "Hi", "Hello" if i % 7 else "", session=f"s{i % 40}") for i in range(1, 301)]
        spans = roots + [model_span(i, 2, "Hi") for i in range(1, 301)]
        bodies = [otlp(*spans[start::12]) for start in range(12)] * 2
        headers = {"content-type": "application/x-protobuf"}
        sent = pool.map(
            lambda i: servers[i % 5 % 2].http.post("/v1/traces", content=bodies[i], headers=headers), range(24)
        )
        assert {response.status_code for response in sent} == {200}
    assert servers[0].drained()["spans"] == 600
    alone = open_watch()
    alone.send_otlp(otlp(*spans))
    alone.run()
    assert servers[1].items("report") == alone.items("report")
    assert [server.stop() for server in servers] == [0, 0]
