"""Stand-ins for models' providers, on loopback. Their bodies follow each provider's documentation or SDK."""

import json
import re
from http.server import BaseHTTPRequestHandler

from tests.support.servers import Received, ScriptedAnthropic, ScriptedModel

NO_CLOUD_LOOKUPS = {
    "AWS_EC2_METADATA_DISABLED": "true",
    "NO_GCE_CHECK": "true",
    "AWS_ACCESS_KEY_ID": "AKIADUMMY",
    "AWS_SECRET_ACCESS_KEY": "dummy",
}


def openai_error(message, *, status=400, **fields):
    return status, {"error": {"message": message, "type": "invalid_request_error", "param": None} | fields}, {}


OPENROUTER_MODERATED = openai_error(
    'openai/gpt-4.1 requires moderation on OpenAI. Your input was flagged for "harassment".',
    status=403,
    code=403,
    metadata={"reasons": ["harassment"], "flagged_input": "POISON", "provider_name": "OpenAI", "model_slug": "x"},
)
AZURE_FILTERED = openai_error(
    "The response was filtered due to the prompt triggering Azure OpenAI's content management policy.",
    param="prompt",
    code="content_filter",
    innererror={
        "code": "ResponsibleAIPolicyViolation",
        "content_filter_result": {"violence": {"filtered": True, "severity": "high"}},
    },
)
GEMINI_EXPIRED_KEY = {
    "error": {
        "code": 400,
        "message": "API key expired. Please renew the API key.",
        "status": "INVALID_ARGUMENT",
        "details": [{"@type": "type.googleapis.com/google.rpc.ErrorInfo", "reason": "API_KEY_INVALID"}],
    }
}
LLAMA_CPP_TOO_LONG = openai_error(
    "the request exceeds the available context size, try increasing it",
    code=400,
    type="exceed_context_size_error",
    n_prompt_tokens=6000,
    n_ctx=4096,
)


class ScriptedChat(ScriptedModel):
    """Chat Completions at any path and with any query, as on Azure and OpenRouter."""

    def answer(self, request):
        status, body, headers = super().answer(Received("POST", request.path.partition("?")[0], {}, request.body))
        return status, body | {"provider": "OpenAI"}, headers


class ScriptedResponses(ScriptedModel):
    """OpenAI's Responses API."""

    def answer(self, request):
        if not request.path.partition("?")[0].endswith("/responses"):
            return 404, {}, {}
        content = [{"type": "output_text", "text": self.reply(str(request.json["input"][-1])), "annotations": []}]
        output = [{"id": "msg_1", "type": "message", "role": "assistant", "status": "completed", "content": content}]
        usage = {"input_tokens": 100, "output_tokens": 10, "total_tokens": 110}
        response = {"id": "resp_1", "object": "response", "created_at": 1, "status": "completed"}
        return 200, response | {"model": request.json["model"], "output": output, "usage": usage}, {}


class ScriptedGemini(ScriptedModel):
    """`generateContent`, of the Gemini API and of Vertex."""

    def answer(self, request):
        if not request.path.endswith(":generateContent"):
            return 404, {}, {}
        content = {"role": "model", "parts": [{"text": self.reply(str(request.json["contents"][-1]))}]}
        usage = {"promptTokenCount": 100, "candidatesTokenCount": 10, "totalTokenCount": 110}
        return 200, {"candidates": [{"content": content, "finishReason": "STOP"}], "usageMetadata": usage}, {}


class ScriptedBedrock(ScriptedModel):
    """Bedrock's Converse API."""

    def answer(self, request):
        if not re.fullmatch(r"/model/[^/]+/converse", request.path):
            return 404, {}, {}
        message = {"role": "assistant", "content": [{"text": self.reply(str(request.json["messages"][-1]))}]}
        usage = {"inputTokens": 100, "outputTokens": 10, "totalTokens": 110}
        return 200, {"output": {"message": message}, "stopReason": "end_turn", "usage": usage}, {}


class CuttingOllama(ScriptedModel):
    """Keeps the last `context` tokens of a prompt, at four characters each, and passes whatever it has cut."""

    context = 4096

    def answer(self, request):
        tokens = sum(len(message["content"]) for message in request.json["messages"]) // 4
        status, body, headers = super().answer(request)
        if tokens > self.context:
            body["choices"][0]["message"]["content"] = '{"reason": "cut", "verdict": "pass"}'
        body["usage"]["prompt_tokens"] = min(tokens, self.context)
        return status, body, headers


class _Batches:
    """Batches stay open until `finish`. `direct` lists the calls that were made outside any."""

    def __init__(self):
        super().__init__()
        self.batches, self.direct, self.files = [], [], {}
        # Results are JSON Lines, which the recorder cannot send.
        handler = self._server.RequestHandlerClass
        usual = handler.do_GET

        def do_get(request: BaseHTTPRequestHandler):
            if (lines := self.files.get(request.path.partition("?")[0])) is None:
                return usual(request)
            content = "".join(json.dumps(line) + "\n" for line in lines).encode()
            request.send_response(200)
            request.send_header("content-length", str(len(content)))
            request.end_headers()
            return request.wfile.write(content)

        handler.do_GET = do_get
        handler.do_DELETE = handler.do_POST

    def finish(self, outcome=lambda _: "succeeded"):
        """End the open batches. `outcome` maps a call's text to succeeded, expired, overloaded or invalid."""
        for batch in self.batches:
            if not batch["ended"]:
                batch["ended"] = True
                self._write_results(batch, {id_: outcome(json.dumps(body)) for id_, body in batch["calls"].items()})

    def _new_batch(self, calls):
        self.batches.append({"id": f"batch_{len(self.batches)}", "calls": calls, "ended": False})
        return self.batches[-1]

    def _find(self, path):
        return next((batch for batch in self.batches if path.endswith(f"/batches/{batch['id']}")), None)


class OpenAIBatches(_Batches, ScriptedResponses):
    @property
    def models(self):
        return {"default": {"model": "openai:judge", "base_url": f"{self.url}/v1", "api_key": "secret"}}

    def answer(self, request):
        if request.path == "/v1/files":
            lines = [json.loads(line) for line in request.body.splitlines() if line.startswith(b'{"custom_id"')]
            self.files[f"/v1/files/{(id_ := f'file-{len(self.files)}')}/content"] = lines
            return 200, {"id": id_, "object": "file", "purpose": "batch"}, {}
        if request.path == "/v1/batches":
            lines = self.files[f"/v1/files/{request.json['input_file_id']}/content"]
            batch = self._new_batch({line["custom_id"]: line["body"] for line in lines})
            batch["shown"] = {
                "id": batch["id"],
                "object": "batch",
                "created_at": 1,
                "status": "validating",
            } | request.json
            return 200, batch["shown"], {}
        if batch := self._find(request.path):
            return 200, batch["shown"], {}
        if request.path.endswith("/chat/completions"):
            self.direct.append(request)
            return ScriptedModel.answer(self, request)
        return (200, {"deleted": True}, {}) if request.method == "DELETE" else openai_error("Not found", status=404)

    def _write_results(self, batch, outcomes):
        output, errors = [], []
        for id_, outcome in outcomes.items():
            line = {"id": f"batch_req_{id_}", "custom_id": id_, "response": None, "error": None}
            if outcome == "expired":
                errors.append(line | {"error": {"code": "batch_expired", "message": "The window expired."}})
                continue
            call = Received("POST", "/v1/responses", {}, json.dumps(batch["calls"][id_]).encode())
            failure = openai_error("No.", status=400 if outcome == "invalid" else 500)
            status, body, _ = ScriptedResponses.answer(self, call) if outcome == "succeeded" else failure
            (output if status == 200 else errors).append(line | {"response": {"status_code": status, "body": body}})
        batch["shown"]["status"] = "expired" if "expired" in outcomes.values() else "completed"
        for kind, lines in (("output", output), ("error", errors)):
            if lines:
                batch["shown"][f"{kind}_file_id"] = f"{batch['id']}-{kind}"
                self.files[f"/v1/files/{batch['id']}-{kind}/content"] = lines[::-1]


class AnthropicBatches(_Batches, ScriptedAnthropic):
    def answer(self, request):
        path = request.path.partition("?")[0]
        if path == "/v1/messages":
            self.direct.append(request)
            return super().answer(request)
        if path == "/v1/messages/batches":
            batch = self._new_batch({call["custom_id"]: call["params"] for call in request.json["requests"]})
        elif not (batch := self._find(path)):
            return 404, {"type": "error", "error": {"type": "not_found_error", "message": "Not found"}}, {}
        counts = {"processing": len(batch["calls"]), "succeeded": 0, "errored": 0, "canceled": 0, "expired": 0}
        shown = {"id": batch["id"], "type": "message_batch", "request_counts": counts}
        shown |= {"created_at": "2026-12-01T00:00:00Z", "expires_at": "2026-12-02T00:00:00Z"}
        shown["processing_status"] = "ended" if batch["ended"] else "in_progress"
        return 200, shown | {"results_url": f"{self.url}/v1/messages/batches/{batch['id']}/results"}, {}

    def _write_results(self, batch, outcomes):
        def result(id_, outcome):
            if outcome == "succeeded":
                call = Received("POST", "/v1/messages", {}, json.dumps(batch["calls"][id_]).encode())
                return {"type": outcome, "message": ScriptedAnthropic.answer(self, call)[1]}
            error = {"type": "invalid_request_error" if outcome == "invalid" else "overloaded_error", "message": "No."}
            return (
                {"type": outcome}
                if outcome == "expired"
                else {"type": "errored", "error": {"type": "error", "error": error}}
            )

        lines = [{"custom_id": id_, "result": result(id_, outcome)} for id_, outcome in outcomes.items()]
        self.files[f"/v1/messages/batches/{batch['id']}/results"] = lines[::-1]
