"""The recorded conversations as endless live traffic, cheap enough to send from the cores that are being measured."""

import json
import random
import tempfile
import time
from itertools import count, islice, product
from pathlib import Path
from string import ascii_lowercase

from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.proto.trace.v1.trace_pb2 import Status

from tests.benchmarks.load import traffic

MARK = "qzqzq"
"""It ends every message and session id, and differs in each pass, so that no cache knows a message from the last."""


class LiveTraffic:
    def __init__(self, turns_per_request, most_distinct):
        self._chance, self.failure_rate = random.Random(1), 0.0
        with tempfile.TemporaryDirectory() as folder:
            turns = list(islice(traffic.interleaved(_marked_conversations(Path(folder)), MARK), most_distinct))
        self._requests = []
        for at in range(0, len(turns) - turns_per_request + 1, turns_per_request):
            request = ExportTraceServiceRequest()
            resource = request.resource_spans.add()
            resource.resource.attributes.extend(traffic.key_values({"service.name": "bot", "service.version": "v1"}))
            spans = resource.scope_spans.add().spans
            for turn in turns[at : at + turns_per_request]:
                spans.extend(traffic.spans_of(turn, 0, self._chance))
            self._requests.append(request)

    def bodies(self):
        """Yield requests of turns that ended just now. A share `failure_rate` of them end in an error."""
        for letters in product(ascii_lowercase, repeat=len(MARK) - 1):
            for request in self._requests:
                self._renew(request.resource_spans[0].scope_spans[0].spans)
                yield request.SerializeToString().replace(MARK.encode(), f"q{''.join(letters)}".encode())

    def _renew(self, spans):
        starts = (time.time_ns() - 10**9 + n * 10**5 for n in count())
        trace_id, start, steps = self._chance.randbytes(16), next(starts), 0
        for span in spans:
            is_root = not span.parent_span_id
            span.trace_id, span.start_time_unix_nano = trace_id, start + (0 if is_root else steps * 10**7)
            span.end_time_unix_nano = start + (steps := steps + 1) * 10**7
            if is_root:
                has_failed = self._chance.random() < self.failure_rate
                span.status.code = Status.STATUS_CODE_ERROR if has_failed else Status.STATUS_CODE_UNSET
                trace_id, start, steps = self._chance.randbytes(16), next(starts), 0


def _marked_conversations(folder):
    for name in traffic.SOURCES:
        with (traffic.CONVERSATIONS / f"{name}.jsonl").open() as lines:
            conversations = list(map(json.loads, lines))
        for message in (message for conversation in conversations for message in conversation["messages"]):
            if message["role"] in ("user", "assistant") and message["content"]:
                message["content"] += f" {MARK}"
        (folder / f"{name}.jsonl").write_text("\n".join(map(json.dumps, conversations)))
    return folder
