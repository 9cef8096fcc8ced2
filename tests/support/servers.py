"""Stand-ins for other services, on loopback."""

import json
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Received:
    method: str
    path: str
    headers: dict
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)


class Recorder:
    """Keeps every request. Set `answer` to a function of the request that returns (status, JSON, headers)."""

    def __init__(self):
        self.requests = []
        recorder = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = self.rfile.read(int(self.headers.get("content-length", 0)))
                request = Received(self.command, self.path, {k.lower(): v for k, v in self.headers.items()}, body)
                recorder.requests.append(request)
                status, answer, headers = recorder.answer(request)
                content = json.dumps(answer).encode()
                self.send_response(status)
                for name, value in (
                    {"content-type": "application/json", "content-length": len(content)} | headers
                ).items():
                    self.send_header(name, str(value))
                self.end_headers()
                self.wfile.write(content)

            do_GET = do_PUT = do_PATCH = do_POST

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def answer(self, request):
        return 200, {}, {}

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=[0.02], daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()


class ScriptedModel(Recorder):
    """An OpenAI-compatible server. By default it fails a turn that holds WRONG; set `reply` to say otherwise."""

    @property
    def models(self):
        """The `models` setting that points here."""
        return {"default": {"model": "openai:scripted", "base_url": f"{self.url}/v1"}}

    def reply(self, prompt):
        return json.dumps({"reason": "as scripted", "verdict": "fail" if "WRONG" in prompt else "pass"})

    def answer(self, request):
        if not request.path.endswith("/chat/completions"):
            return 404, {}, {}
        message = {"role": "assistant", "content": self.reply(str(request.json["messages"][-1]["content"]))}
        completion = {"id": "1", "object": "chat.completion", "created": 1, "model": request.json["model"]}
        completion["choices"] = [{"index": 0, "message": message, "finish_reason": "stop"}]
        return 200, completion | {"usage": {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110}}, {}


class ScriptedAnthropic(ScriptedModel):
    """The same, in Anthropic's protocol."""

    @property
    def models(self):
        return {"default": {"model": "anthropic:claude-haiku-4-5", "base_url": self.url, "api_key": "secret"}}

    def answer(self, request):
        if request.path.partition("?")[0] != "/v1/messages":
            return 404, {}, {}
        content = [{"type": "text", "text": self.reply(str(request.json["messages"][-1]["content"]))}]
        message = {"id": "1", "type": "message", "role": "assistant", "model": request.json["model"]}
        usage = {"input_tokens": 100, "output_tokens": 10}
        return 200, message | {"content": content, "stop_reason": "end_turn", "usage": usage}, {}
