import asyncio
import json
import sys
import threading

import pytest

CASE = {"id": "a", "input": "Де моє замовлення?", "must_include": "замовлення"}


def why(ran):
    return ran.records("case")[0]["verdicts"][0]["reason"]


def test_a_command_reads_the_recording_and_no_expectation(gate, tmp_path):
    call = {"name": "lookup", "arguments": {"id": "W1"}, "result": "shipped"}
    case = CASE | {
        "history": [{"role": "system", "content": "Be brief"}],
        "documents": ["A text"],
        "tool_calls": [call],
    }
    case |= {"tags": ["billing"], "turn_metadata": {"plan": "free"}}
    case |= {"metadata": {"time": "2026-12-01T10:00:00Z", "bad_output": "No"}}
    assert gate([case], None, "--command", "cat > request.json; echo Ваше замовлення").code == 0
    assert json.loads((tmp_path / "request.json").read_text()) == {
        "id": "a",
        "input": "Де моє замовлення?",
        "time": "2026-12-01T10:00:00Z",
        "history": [{"role": "system", "content": "Be brief"}],
        "documents": [{"id": None, "content": "A text", "score": None}],
        "tool_calls": [call | {"error": None, "id": None}],
        "metadata": {"plan": "free"},
        "tags": ["billing"],
        "user_id": "test-user-ca234c55",
    }
    assert sorted(path.name for path in tmp_path.iterdir()) == ["golden.jsonl", "request.json"]


@pytest.mark.parametrize(
    ("command", "options", "reason"),
    [
        (
            "echo замовлення; echo no key for ann@mail.com >&2; exit 3",
            [],
            "the command exited with 3: no key for <EMAIL_",
        ),
        ("sleep 600 & sleep 600", ["--timeout", 0.1], "timed out after 0.1 s"),
        ("yes", [], "the reply is longer than 10 MB"),
        ("""echo '{"output": "замовлення", "cost_usd": "free"}'""", [], "the reply is not a turn record: cost_usd"),
        ("true", [], "no answer"),
    ],
)
def test_a_crash_fails_its_case(gate, command, options, reason):
    ran = gate([CASE], None, "--command", command, "--json", *options)
    assert (ran.code, ran.statuses) == (1, {"a": "fail"})
    assert why(ran).startswith(reason)


def test_a_command_may_ignore_a_long_request_and_leave_a_child_behind(gate):
    assert gate([CASE | {"input": "x" * 300_000}], None, "--command", "sleep 600 & echo замовлення").code == 0


def test_a_command_runs_and_times_out_without_killpg(gate, monkeypatch):
    monkeypatch.delattr("os.killpg")
    assert gate([CASE], None, "--command", "sleep 600 & echo замовлення").code == 0
    ran = gate(None, None, "--command", "sleep 600 & sleep 600", "--timeout", 0.1, "--json")
    assert why(ran) == "timed out after 0.1 s"


def test_a_url_gets_the_case_and_the_headers(gate, webhook):
    webhook.answer = lambda request: (200 if request.json["id"] == "a" else 500, {"output": request.json["input"]}, {})
    ran = gate([CASE | {"id": "b"}, CASE], None, "--url", webhook.url, "--header", "X-Key: k:1", "--json")
    assert (ran.statuses, why(ran)) == ({"a": "pass", "b": "fail"}, "the application answered HTTP 500")
    assert {request.headers["x-key"] for request in webhook.requests} == {"k:1"}


def test_cases_run_at_once_and_a_function_may_print_hang_or_raise(gate):
    together, never = threading.Barrier(3), threading.Event()

    def answer(case):
        print("a log line")
        together.wait(60)
        return "замовлення" if case["id"] == "a" else sys.exit("stop")

    ran = gate([CASE | {"id": id_} for id_ in "bac"], answer, "--json")
    assert (ran.statuses, why(ran)) == ({"a": "pass", "b": "fail", "c": "fail"}, "SystemExit: stop")
    assert why(gate([CASE], lambda _: never.wait(), "--json", "--timeout", 0.05)) == "timed out after 0.05 s"
    never.set()


def test_an_async_function_always_runs_on_one_loop(gate):
    loops = set()

    async def answer(case):
        loops.add(asyncio.get_running_loop())
        return {"output": case["input"]}

    assert gate([CASE | {"known_failure": True}], answer, "--promote", "--repeat", 2).code == 0
    assert len(loops) == 1


def test_the_real_command_line_loads_a_file_beside_its_imports(cli):
    (cli.folder / "evals").mkdir()
    (cli.folder / "shop.py").write_text("GREETING = 'Hello'")
    (cli.folder / "evals/adapter.py").write_text("import shop\ndef answer(case): return shop.GREETING")
    (cli.folder / "golden.jsonl").write_text('{"input": "Hi", "must_include": "hello"}')
    assert cli.run("gate", "golden.jsonl", "--function", "evals/adapter.py:answer").stdout.endswith("Gate met.\n")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ([], "exactly one of --command"),
        (["--function", "nowhere.py:answer"], "cannot load nowhere.py:answer"),
        (["--url", "localhost"], "--url: expected an address"),
        (["--command", "true", "--baseline", "golden.jsonl"], "not a baseline"),
        (["--command", "true", "--baseline", "none.json"], "none.json: No such file"),
        (["--command", "true", "--save", "golden.jsonl"], "would overwrite the golden file"),
        (["--command", "true", "--judge", "answerd"], "Did you mean 'answered'?"),
        (["--command", "true", "--judge", "grounded"], "needs a model"),
        (["--command", "true", "--tag", "none"], "no case has the tag"),
        (["--command", "true", "--split", "holdout"], "no case to run"),
        (["--command", "true", "--pairwise"], "--pairwise needs --baseline"),
        (["--command", "true", "--max-cost-rise", "10"], "need --baseline"),
        (["--command", "true", "--max-latency-rise", "-1"], "expected a percentage"),
        (["--command", "true", "--min-pass-rate", "nan"], "expected a rate"),
    ],
)
def test_bad_usage_names_its_cause(gate, options, message):
    ran = gate([CASE], None, *options)
    assert ran.code == 2
    assert message in ran.stderr
