"""Kills a server under load, for the test and the benchmark of durability."""

import os
import signal
import threading
import time

import httpx

PROTOBUF = {"content-type": "application/x-protobuf"}


def send_through_crashes(cli, bodies, kills, pick):
    """Send each body until it is acknowledged, and never again. Returns the server that is left running."""
    waiting = list(bodies)
    for left in range(kills, 0, -1):
        server = cli.serve()
        share = [waiting.pop(0) for _ in range(len(waiting) // left)]
        # It always dies with some body in flight or some job running.
        fatal_body, delay = pick.randrange(len(share)), pick.uniform(0, 0.4)
        killer = threading.Timer(delay, os.killpg, (server.process.pid, signal.SIGKILL))
        time.sleep(pick.uniform(0, 1))
        for number, body in enumerate(share):
            if number == fatal_body:
                killer.start()
            try:
                acknowledged = server.http.post("/v1/traces", content=body, headers=PROTOBUF).status_code == 200
            except httpx.TransportError:
                acknowledged = False
            if not acknowledged:
                waiting.append(body)
        server.process.wait()
    server = cli.serve()
    for body in waiting:
        server.http.post("/v1/traces", content=body, headers=PROTOBUF).raise_for_status()
    return server
