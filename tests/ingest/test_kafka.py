import json
import signal
import threading
from contextlib import ExitStack, closing, contextmanager

import httpx
import pytest
from kafka import KafkaConsumer, KafkaProducer, TopicPartition
from kafka.consumer.fetcher import ConsumerRecord
from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest

from monitor.core.errors import UnavailableError
from monitor.diagnostics.doctor.kafka import examine
from monitor.ingest.kafka import records
from monitor.ingest.kafka.consumer import Consumer
from monitor.ingest.kafka.progress import kafka_status
from tests.support import brokers
from tests.support.processes import eventually, free_port
from tests.support.traffic import model_span, otlp, pairs, root_span, trace_id


@pytest.fixture(scope="module")
def broker():
    with brokers.any_broker() as running:
        yield running


@contextmanager
def consuming(watch):
    consumer = Consumer(watch.monitor)
    consumer.start()
    try:
        yield
    finally:
        consumer.stop()


def produce(broker, topic, values, partition=0, **options):
    with closing(KafkaProducer(bootstrap_servers=broker.address, enable_idempotence=False, **options)) as producer:
        for value in values:
            producer.send(
                topic, value if isinstance(value, bytes) else json.dumps(value).encode(), partition=partition
            ).get(30)


def committed(broker, topic, partition=0, group=None):
    with KafkaConsumer(bootstrap_servers=broker.address, group_id=group or topic, enable_auto_commit=False) as client:
        return client.committed(TopicPartition(topic, partition), timeout_ms=10_000) or 0


def evaluation(trace):
    request = ExportLogsServiceRequest()
    attributes = pairs({"gen_ai.evaluation.name": "stars", "gen_ai.evaluation.score.value": 4.0})
    log = request.resource_logs.add().scope_logs.add().log_records.add(attributes=attributes)
    log.trace_id, log.event_name, log.time_unix_nano = trace.to_bytes(16), "gen_ai.evaluation.result", 10**18
    return request.SerializeToString()


def test_every_kind_of_record_is_stored_once_though_it_is_delivered_twice(broker, open_watch):
    topic = broker.new_topic(partitions=2)
    produce(broker, topic, [otlp(model_span(1, 2, "Hi")), b"\xffsecret text", evaluation(1), {"input": "No id"}])
    thumbs = {"turn_id": trace_id(1), "name": "thumbs", "value": 0}
    produce(broker, topic, [otlp(root_span(1, "Hi", "Hello")), [thumbs]], partition=1)

    def read_all(group):
        watch = open_watch(kafka=broker.settings(topic) | {"group": group})
        with consuming(watch):
            eventually(lambda: kafka_status(watch.monitor)["lag"] == 0)
            eventually(lambda: [committed(broker, topic, partition, group) for partition in (0, 1)] == [4, 2])
        return watch

    read_all(f"{topic}-first")
    watch = read_all(f"{topic}-second")
    watch.run()
    turn, problem = watch.turn(trace_id(1)), watch.problems()["unreadable_kafka_records"]
    assert (turn["output"], turn["input_tokens"]) == ("Hello", 100)
    assert {given["name"] for given in turn["feedback"]} == {"stars", "thumbs"}
    assert (watch.status()["spans"], watch.status()["turns"], problem["count"]) == (2, 2, 1)
    assert f"topic {topic}, partition 0, offset 1" in problem["detail"]
    assert "secret" not in problem["detail"]


def test_spans_come_through_a_collector_and_in_every_compression(broker, open_watch):
    topic = broker.new_topic()
    for codec in ("gzip", "snappy", "lz4", "zstd"):
        produce(broker, topic, [{"id": codec, "input": "Hi " * 200}], compression_type=codec)
    watch = open_watch(kafka=broker.settings(topic))
    with brokers.collector(broker, topic) as url, consuming(watch):
        body = otlp(root_span(1, "Hi", "Hello"), model_span(1, 2, "Hi"))
        httpx.post(url, content=body, headers={"content-type": "application/x-protobuf"}).raise_for_status()
        eventually(lambda: watch.status()["spans"] == 2)
    watch.run()
    assert {turn["id"] for turn in watch.items("turns")} == {"gzip", "snappy", "lz4", "zstd", trace_id(1)}
    assert [finding.level for finding in examine(watch.monitor)] == ["ok"]


def test_a_batch_slower_than_the_groups_timeouts_is_neither_lost_nor_doubled(broker, open_watch, monkeypatch):
    topic, accept, calls = broker.new_topic(), records.accept, []
    held, released = threading.Event(), threading.Event()

    def slow_then_down(*arguments):
        calls.append(arguments)
        if len(calls) == 1:
            held.set()
            released.wait(60)
            raise UnavailableError("the database is unavailable")
        return accept(*arguments)

    monkeypatch.setattr(records, "accept", slow_then_down)
    produce(broker, topic, [[{"input": "Hi"}] * 3])
    watch = open_watch(kafka=broker.settings(topic))
    with consuming(watch):
        assert held.wait(60)
        produce(broker, topic, [{"input": "Meanwhile"}])
        released.wait(8)  # Past both time-outs, which are real time.
        assert committed(broker, topic) == 0
        released.set()
        eventually(lambda: committed(broker, topic) == 2)
    watch.run()
    assert sorted(turn["input"] for turn in watch.items("turns")) == ["Hi", "Hi", "Hi", "Meanwhile"]


def test_a_broker_that_is_down_at_the_start_or_later_is_shown_and_retried(open_watch):
    port = free_port()
    watch = open_watch(kafka=brokers.Broker(f"127.0.0.1:{port}").settings("late"))

    def reaches(state):
        eventually(lambda: kafka_status(watch.monitor)["state"] == state)

    reaches("stopped")
    with ExitStack() as later, consuming(watch):
        reaches("failing")
        assert f"no answer from 127.0.0.1:{port}" in watch.problems()["kafka_unavailable"]["detail"]
        broker = later.enter_context(brokers.own_broker(port))
        produce(broker, "late", [{"input": "First"}])
        reaches("consuming")
        broker.process.send_signal(signal.SIGSTOP)
        reaches("failing")
        broker.process.send_signal(signal.SIGCONT)
        produce(broker, "late", [otlp(root_span(1, "Hi", "Hello"))])
        eventually(lambda: watch.status()["spans"] == 1)
        reaches("consuming")
    assert not [thread for thread in threading.enumerate() if thread.name.startswith("kafka-io-turnwatch")]


def test_json_in_schema_registrys_framing_is_read_and_avro_is_named(watch):
    values = [b'\0\0\0\0\x07{"id": "t1", "input": "Hi", "output": "Hello"}', b"\0\0\0\0\x07\x04Hi"]
    blank = ConsumerRecord(*[None] * len(ConsumerRecord._fields))._replace(topic="turns", partition=0)
    records.store_records(watch.monitor, [blank._replace(offset=n, value=value) for n, value in enumerate(values)])
    watch.run()
    assert watch.turn("t1")["output"] == "Hello"
    assert any("Avro" in problem["detail"] for problem in watch.problems().values())
