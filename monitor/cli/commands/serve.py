"""Commands that run the pipeline."""

from typing import Annotated

import typer

from monitor.cli.options import ConfigFile, opened
from monitor.cli.output import remark

app = typer.Typer()
Port = Annotated[int, typer.Option(min=0, max=65535, help="The port to listen on. 0 picks any free port.")]


@app.command()
def serve(host: str = "127.0.0.1", port: Port = 4318, config: ConfigFile = None) -> None:
    """Receive traces, run the jobs and show the dashboard, on one port."""
    from monitor.processes import server

    with opened(config) as monitor:
        server.serve(monitor, host, port, lambda url: print(f"Turnwatch is at {url}", flush=True))


@app.command()
def worker(config: ConfigFile = None) -> None:
    """Run the jobs and consume Kafka, without the dashboard."""
    from monitor.processes.grpc_and_kafka import consuming_kafka
    from monitor.processes.watchdog import watchdog
    from monitor.processes.worker import work

    with opened(config) as monitor, watchdog(monitor, "worker"), consuming_kafka(monitor):
        work(monitor)


@app.command()
def demo(port: Port = 4318) -> None:
    """Run a demo with a made-up shop's traffic, including a bad release. It uses a temporary store."""
    from monitor.demo.run import run_demo

    run_demo(port)


@app.command()
def run_once(config: ConfigFile = None) -> None:
    """Process everything that has been received, until no work is left, and then exit."""
    from monitor import pipeline
    from monitor.core.projects import ALL_PROJECTS
    from monitor.diagnostics.status import status

    with opened(config) as monitor:
        started = status(monitor, ALL_PROJECTS, test_store=False)["problems"]
        pipeline.run_once(monitor)
        after = status(monitor, ALL_PROJECTS, test_store=False)
    known = {(problem["name"], problem["last_time"]) for problem in started}
    new_problems = [problem for problem in after["problems"] if (problem["name"], problem["last_time"]) not in known]
    for problem in new_problems:
        remark(f"{problem['name'].replace('_', ' ')}: {problem['detail']}")
    left = {stage: count for stage, count in after["backlog_by_stage"].items() if count}
    remark(f"{after['turns']:,} turns are stored." + "".join(f" {n:,} wait for '{s}'." for s, n in left.items()))
    if left and new_problems:
        raise typer.Exit(1)


@app.command()
def retry(
    stage: Annotated[str | None, typer.Argument(help="Only this stage's work.")] = None, config: ConfigFile = None
) -> None:
    """Try again the work that was set aside because it kept failing."""
    from monitor.core.actor import command_actor
    from monitor.diagnostics.set_aside import retry_set_aside

    with opened(config) as monitor:
        remark(f"Queued again: {retry_set_aside(monitor, command_actor(), stage):,}.")
