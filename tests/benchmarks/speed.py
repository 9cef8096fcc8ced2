"""Ingestion speed, size and memory, beside MLflow's.

    python -m tests.benchmarks.speed [--mlflow VENV/bin/mlflow] [--postgres] [--data-dir FOLDER]
        [--first-release FOLDER] [--runs 3]

Each figure is from the first run after a start, with the default settings. On a store that `fill` made, the first
of all runs also takes the whole history through the detectors.
"""

import argparse
import json
import os
import random
import signal
import subprocess
import tempfile
import time
from collections import defaultdict
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from statistics import median

import httpx

from tests.benchmarks.load import folder_bytes, megabytes_used, send, show, traffic
from tests.support import postgres
from tests.support.needs import ROOT, SHARED
from tests.support.processes import Cli, eventually, free_port


def cyrillic_conversations(folder, languages):
    """The same conversations, with each message replaced by as many characters of Russian or Ukrainian text."""
    sources = {"ru": ["pairs/paraphraser_ru", "intents/brighter_anger_ru", "pii/factrueval_ru"]}
    sources["uk"] = ["intents/brighter_anger_uk", "pii/ud_parlamint_uk"]
    pick, pools = random.Random(1), {}
    for language, names in sources.items():
        rows = (json.loads(line) for name in names for line in (SHARED / "data" / f"{name}.jsonl").open())
        pools[language] = " ".join(row.get("text") or row["a"] for row in rows)
    for name in traffic.SOURCES:
        conversations = [json.loads(line) for line in (traffic.CONVERSATIONS / f"{name}.jsonl").open()]
        for conversation in conversations:
            pool = pools.get(pick.choice(languages))
            for message in conversation["messages"]:
                if pool and message["role"] in ("user", "assistant") and message["content"]:
                    start = pool.index(" ", pick.randrange(len(pool) - 10_000)) + 1
                    message["content"] = pool[start : start + len(message["content"])]
        (folder / f"{name}.jsonl").write_text("\n".join(map(json.dumps, conversations)))
    return folder


def measure_turnwatch(bodies, spans, options, source=ROOT):
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        cli = stack.enter_context(closing(Cli(folder)))
        cli.env["PYTHONPATH"] = str(source.resolve())
        if options.postgres:
            cli.configure(database_url=stack.enter_context(postgres.running(fsync=True)).new_database())
        if options.data_dir:
            cli.env["TURNWATCH_DATA_DIR"] = str(options.data_dir)
        started = time.monotonic()
        server = cli.serve()
        server.http.get("/readyz").raise_for_status()
        ready, before = time.monotonic(), server.status()["spans"]
        acknowledged = send(f"{server.url}/v1/traces", bodies)
        memory = megabytes_used(server.process.pid)
        assert server.drained(600)["spans"] - before == spans
        settled = time.monotonic() - ready
        memory = max(memory, megabytes_used(server.process.pid))
        assert server.stop() == 0
        figures = {"stored_per_s": spans / acknowledged, "settled_per_s": spans / settled, "ready_s": ready - started}
        size = {} if options.postgres or options.data_dir else {"bytes_per_span": folder_bytes(folder / "data") / spans}
        return figures | size | {"megabytes": memory}


def measure_mlflow(program, bodies, spans):
    offline = {"MLFLOW_DISABLE_TELEMETRY": "true", "MLFLOW_MODEL_CATALOG_URI": "", "AWS_EC2_METADATA_DISABLED": "true"}
    env = offline | {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false", "PATH": f"{program.parent}:{os.defpath}"}
    url = f"http://127.0.0.1:{(port := free_port())}"

    def is_up():
        with suppress(httpx.TransportError):
            return httpx.get(f"{url}/health").is_success

    with tempfile.TemporaryDirectory() as folder:
        command = [program, "server", "--host", "127.0.0.1", "--port", str(port), "--workers", "2"]
        command += ["--backend-store-uri", f"sqlite:///{folder}/mlflow.db"]
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        with subprocess.Popen(command, cwd=folder, env=env, process_group=0, **quiet) as process:
            try:
                eventually(is_up, seconds=180)
                seconds = send(f"{url}/v1/traces", bodies, {"x-mlflow-experiment-id": "0"})
            finally:
                os.killpg(process.pid, signal.SIGTERM)
        return {"stored_per_s": spans / seconds, "bytes_per_span": folder_bytes(Path(folder)) / spans}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mlflow", type=Path, help="the mlflow program, in a virtual environment of its own")
    parser.add_argument("--postgres", action="store_true")
    parser.add_argument("--data-dir", type=Path, help="a store that is already filled")
    parser.add_argument("--text", nargs="+", default=["en", "ru", "en+ru+uk"])
    parser.add_argument("--first-release", type=Path, help="a folder with the source of release 0.1.0, to compare with")
    parser.add_argument("--turns", type=int, default=3000)
    parser.add_argument("--runs", type=int, default=1)
    options, ratios = parser.parse_args(), defaultdict(list)
    for text in options.text * options.runs:
        with tempfile.TemporaryDirectory() as folder:
            source = traffic.CONVERSATIONS if text == "en" else cyrillic_conversations(Path(folder), text.split("+"))
            bodies, _, spans = traffic.build(options.turns, source, seed=time.time_ns() % 1000)
        show(f"turnwatch {text}", own := measure_turnwatch(bodies, spans, options))
        peers = {}
        if options.mlflow and text == "en":
            peers["mlflow"] = measure_mlflow(options.mlflow, bodies, spans)
        if options.first_release and not options.data_dir:
            peers["first release"] = measure_turnwatch(bodies, spans, options, options.first_release)
        for peer, figures in peers.items():
            show(f"{peer} {text}", figures)
            ratios[f"{peer} {text}"].append({key: own[key] / figures[key] for key in own if key in figures})
    for peer, runs in ratios.items():
        show(f"median ratio to {peer}", {key: median(run[key] for run in runs) for key in runs[0]})


if __name__ == "__main__":
    main()
