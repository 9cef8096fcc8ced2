"""Starts and stops the gRPC server and the Kafka consumer. Each loads its library only when it is configured."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from monitor.runtime.context import Monitor


@contextmanager
def receiving_grpc(monitor: Monitor, host: str) -> Iterator[None]:
    if (port := monitor.config.ingest.grpc_port) is None:
        yield
        return
    from monitor.access.tokens import ingest_project
    from monitor.ingest.receiving.grpc_server import receiving

    with receiving(monitor, host, port, partial(ingest_project, monitor)) as bound:
        print(f"OTLP over gRPC on port {bound}", flush=True)
        yield


@contextmanager
def consuming_kafka(monitor: Monitor) -> Iterator[None]:
    if not monitor.config.kafka:
        yield
        return
    from monitor.ingest.kafka.consumer import Consumer

    consumer = Consumer(monitor)
    consumer.start()
    try:
        yield
    finally:
        consumer.stop()
