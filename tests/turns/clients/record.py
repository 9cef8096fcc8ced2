"""Records what a real client library sends, as a fixture in `captures/`.

    python -m tests.turns.clients.record strands PYTHON

PYTHON is the interpreter of a virtual environment that has the packages named in `apps/strands_app.py`, with
opentelemetry-sdk and opentelemetry-exporter-otlp-proto-http. One local server plays the model and takes the traces.
"""

import gzip
import json
import re
import subprocess
import sys
import tempfile
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from google.protobuf.json_format import MessageToDict
from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from tests.turns.clients.apps.script import ANSWERS, QUESTIONS

HERE = Path(__file__).parent
REQUESTS = {"/v1/traces": ExportTraceServiceRequest, "/v1/logs": ExportLogsServiceRequest}
USAGE = {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110}
# No telemetry, no remote price list, and no search for cloud credentials.
OFFLINE = {
    **dict.fromkeys(("AWS_EC2_METADATA_DISABLED", "NO_GCE_CHECK", "DO_NOT_TRACK", "MLFLOW_DISABLE_TELEMETRY"), "true"),
    **dict.fromkeys(("CREWAI_DISABLE_TELEMETRY", "CREWAI_DISABLE_TRACKING", "CREWAI_DISABLE_VERSION_CHECK"), "true"),
    **dict.fromkeys(("CREWAI_TRACING_ENABLED", "ANONYMIZED_TELEMETRY", "LANGSMITH_TRACING"), "false"),
    "TRACELOOP_TELEMETRY": "false",
    "AZURE_TELEMETRY_DISABLED": "true",
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS": "True",
    "MLFLOW_MODEL_CATALOG_URI": "",
    "HF_HUB_OFFLINE": "1",
    "PYTHONDONTWRITEBYTECODE": "1",
}


def reply_to(request):
    """Call the first tool once for the first question, and answer everything else."""
    said = json.dumps(request["messages"])
    if QUESTIONS[1] in said:
        return {"role": "assistant", "content": ANSWERS[1]}
    if request.get("tools") and request["messages"][-1]["role"] != "tool" and "shipped" not in said:
        function = {"name": request["tools"][0]["function"]["name"], "arguments": '{"order": "W1"}'}
        return {"role": "assistant", "tool_calls": [{"index": 0, "id": "c1", "type": "function", "function": function}]}
    return {"role": "assistant", "content": ANSWERS[0]}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["content-length"]))
        if self.headers.get("content-encoding") == "gzip":
            body = gzip.decompress(body)
        if self.path.endswith("/chat/completions"):
            return self.complete(json.loads(body))
        kind = next(kind for path, kind in REQUESTS.items() if self.path.endswith(path))
        self.server.received.append(MessageToDict(kind.FromString(body)))
        return self.send("application/x-protobuf", "")

    def complete(self, request):
        message = reply_to(request)
        self.server.calls += 1
        reason = "tool_calls" if "tool_calls" in message else "stop"
        head = {"id": f"chatcmpl-{self.server.calls}", "created": 1, "model": "gpt-4o-mini"}
        if not request.get("stream"):
            choices = [{"index": 0, "message": {"content": None} | message, "finish_reason": reason}]
            return self.send(
                "application/json", json.dumps(head | {"object": "chat.completion", "choices": choices, "usage": USAGE})
            )
        chunks = [
            {"choices": [{"index": 0, "delta": message}]},
            {"choices": [{"index": 0, "delta": {}, "finish_reason": reason}]},
            {"choices": [], "usage": USAGE},
        ]
        frames = [json.dumps(head | {"object": "chat.completion.chunk"} | chunk) for chunk in chunks]
        return self.send("text/event-stream", "".join(f"data: {frame}\n\n" for frame in [*frames, "[DONE]"]))

    def send(self, media_type, text):
        self.send_response(200)
        self.send_header("content-type", media_type)
        self.send_header("content-length", str(len(text.encode())))
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *_):
        pass


def record(name, python):
    app, _, variant = name.partition("-")
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server, tempfile.TemporaryDirectory() as home:
        server.received, server.calls = [], 0
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        settings = {"OTEL_EXPORTER_OTLP_ENDPOINT": url, "OPENAI_BASE_URL": f"{url}/v1", "OPENAI_API_BASE": f"{url}/v1"}
        settings |= {"OPENAI_API_KEY": "none", "HOME": home, "VARIANT": variant}
        subprocess.run([python, HERE / "apps" / f"{app}_app.py"], env=OFFLINE | settings, cwd=home, check=True)
        server.shutdown()
    lines = "".join(json.dumps(request) + "\n" for request in server.received)
    for folder in (Path(python).parent.parent, HERE, home, sys.base_prefix):
        lines = lines.replace(str(folder), "/app")
    lines = re.sub(r"127\.0\.0\.1:\d+", "127.0.0.1", lines)
    (HERE / "captures" / f"{name}.jsonl.gz").write_bytes(gzip.compress(lines.encode(), mtime=0))


if __name__ == "__main__":
    record(*sys.argv[1:])
