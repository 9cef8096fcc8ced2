"""Consumes in a group. An offset is committed only once its record is in the store."""

import logging
import threading
import time
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress

from kafka import KafkaConsumer, OffsetAndMetadata, TopicPartition
from kafka.consumer.fetcher import ConsumerRecord
from kafka.errors import CommitFailedError, KafkaTimeoutError, RebalanceInProgressError

from monitor.core.errors import UnavailableError
from monitor.ingest.kafka.client import WAIT_MS, connect, explain
from monitor.ingest.kafka.progress import note_progress
from monitor.ingest.kafka.records import store_records
from monitor.ingest.refusals import note_refusal
from monitor.ingest.senders import sent_by
from monitor.runtime.context import Monitor

log = logging.getLogger(__name__)

POLL_SECONDS = 0.5
RETRY_SECONDS = 2
REPORT_SECONDS = 3


class Consumer:
    """Consumes Kafka in a thread, and outlasts any fault of the brokers or the store. Needs the `kafka` section."""

    def __init__(self, monitor: Monitor) -> None:
        assert monitor.config.kafka
        self._monitor, self._config = monitor, monitor.config.kafka
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run, name="kafka", daemon=True)
        self._writer = ThreadPoolExecutor(1, "kafka-writer")
        self._fault: str | None = None
        # It logs every attempt to reconnect. A fault is logged here, once.
        logging.getLogger("kafka").setLevel(logging.CRITICAL)

    def start(self) -> None:
        """Start consuming."""
        self._thread.start()

    def stop(self) -> None:
        """Finish the batch in hand and leave the group."""
        self._stopping.set()
        self._thread.join(3 * WAIT_MS / 1000)
        self._writer.shutdown()

    def _run(self) -> None:
        while not self._stopping.is_set():
            try:
                client = connect(self._config)
                try:
                    self._consume(client)
                finally:
                    client.close(autocommit=False, timeout_ms=WAIT_MS)
            except Exception as error:
                self._report({}, explain(self._config, error))
                self._stopping.wait(RETRY_SECONDS)

    def _consume(self, client: KafkaConsumer) -> None:
        client.subscribe(list(self._config.topics))
        report_at = 0.0
        while not self._stopping.is_set():
            if polled := client.poll(POLL_SECONDS * 1000):
                stored = self._writer.submit(self._store, [record for part in polled.values() for record in part])
                _stay_in_group(client, stored)
                if not stored.result():
                    return
                _commit(client, {partition: records[-1].offset + 1 for partition, records in polled.items()})
            if time.monotonic() > report_at:
                self._report(_lags(client), None if polled else self._probe(client))
                report_at = time.monotonic() + REPORT_SECONDS

    def _store(self, records: Sequence[ConsumerRecord]) -> bool:
        """Store records, trying until the store takes them. Returns False if the process began to stop first."""
        while True:
            try:
                with sent_by("Kafka"):
                    store_records(self._monitor, records)
                return True
            except UnavailableError as error:
                log.warning("%s; consuming will go on when it is back", error)
                note_refusal(self._monitor, "deferred_kafka_records", str(error))
                if self._stopping.wait(RETRY_SECONDS):
                    return False

    def _probe(self, client: KafkaConsumer) -> str | None:
        """Return why the brokers cannot be read, or None. An empty poll does not tell an outage from a quiet topic."""
        try:
            if assigned := client.assignment():
                client.beginning_offsets(list(assigned), timeout_ms=WAIT_MS)
                return None
            client.bootstrap(WAIT_MS, refresh=True)
            if not any(map(client.partitions_for_topic, self._config.topics)):
                return f"the brokers have no topic {' or '.join(self._config.topics)} yet"
        except KafkaTimeoutError as error:
            return explain(self._config, error)
        return None

    def _report(self, lags: dict[tuple[str, int], int], fault: str | None) -> None:
        if fault and fault != self._fault:
            log.warning("Kafka: %s; trying again", fault)
        self._fault = fault
        with suppress(UnavailableError):
            note_progress(self._monitor, lags, fault)


def _stay_in_group(client: KafkaConsumer, stored: Future[bool]) -> None:
    """Poll without taking anything, so that a slow batch or a store that is down costs no rebalance."""
    while not wait([stored], POLL_SECONDS).done:
        client.pause(*client.assignment())
        # A rebalance brings partitions that are not paused.
        for partition, records in client.poll(100).items():
            client.seek(partition, records[0].offset)
    client.resume(*client.paused())


def _commit(client: KafkaConsumer, ends: dict[TopicPartition, int]) -> None:
    offsets = {partition: OffsetAndMetadata(ends[partition], "", -1) for partition in client.assignment() & ends.keys()}
    # The records then come again, and the store knows them.
    with suppress(CommitFailedError, RebalanceInProgressError, KafkaTimeoutError):
        if offsets:
            client.commit(offsets, timeout_ms=WAIT_MS)


def _lags(client: KafkaConsumer) -> dict[tuple[str, int], int]:
    lags = {}
    for partition in client.assignment():
        if (end := client.highwater(partition)) is not None and (at := client.position(partition, 100)) is not None:
            lags[partition.topic, partition.partition] = max(0, end - at)
    return lags
