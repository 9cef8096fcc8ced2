"""Personal data goes in by every door of a real server, and comes out of none."""

import json
from contextlib import closing

import grpc
from kafka import KafkaProducer
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2_grpc import TraceServiceStub

from monitor.core import clock
from tests.support.brokers import any_broker
from tests.support.processes import eventually, free_port
from tests.support.stored import file_bytes, stored_text
from tests.support.traffic import otlp, pairs, root_span, span, trace_id

MAIL = "quokka.mail@example.com"
TEXT = f"My name is Bartholomew Fitzgerald, {MAIL}, +44 20 7946 0958, card 4111 1111 1111 1111. WRONG"
CYRILLIC = json.dumps({"note": json.dumps("Меня зовут Ирина Соколова")})
# Each is long enough, or has a space, so that no time, port or random id can hold it by chance.
NUMBERS = ["+44 20", "7946 0958", "442079460958", "4111 1111", "4111111111111111"]
SECRETS = ["quokka", "artholomew", "itzgerald", "околова", r"u043e\\u043a\\u043e\\u043b", *NUMBERS]
NOW = clock.now()


def spans(trace):
    unclaimed = span(trace, 2, {"anything": TEXT, MAIL: CYRILLIC}, parent=1, name=f"mail {MAIL}", time=NOW, error=TEXT)
    unclaimed.events.add(name="exception", attributes=pairs({"exception.message": TEXT}))
    return otlp(root_span(trace, TEXT, TEXT, session=MAIL, time=NOW), unclaimed, resource={"owner": MAIL})


def record(id_):
    call = {"name": "save", "arguments": {MAIL: CYRILLIC}, "result": TEXT, "error": TEXT}
    texts = {"input": TEXT, "output": TEXT, "history": [{"role": "system", "content": TEXT}]}
    rest = {"documents": [{"id": MAIL, "content": TEXT}], "metadata": {MAIL: TEXT}, "release": MAIL}
    return {"id": id_, "user_id": MAIL, "tags": [MAIL], "tool_calls": [call], **texts, **rest}


def send_over_http(http):
    protobuf = {"content-type": "application/x-protobuf"}
    log = {"traceId": trace_id(1), "spanId": f"{1:016x}", "eventName": "gen_ai.choice", "body": {"stringValue": TEXT}}
    event = {"id": "e", "type": "trace-create", "timestamp": clock.iso(NOW), "body": {"id": "lf", **record("lf")}}
    score = {"name": MAIL, "value": TEXT, "comment": TEXT}
    answers = [
        http.post("/v1/traces", content=spans(1), headers=protobuf),
        http.post("/api/public/otel/v1/traces", content=spans(2), headers=protobuf),
        http.post("/v1/logs", json={"resourceLogs": [{"scopeLogs": [{"logRecords": [log]}]}]}),
        http.post("/api/public/ingestion", json={"batch": [event]}),
        http.post("/api/public/scores", json={"traceId": "lf", **score}),
        http.post("/api/v1/turns", json=record("posted")),
        http.post("/api/v1/feedback", json={"turn_id": "posted", **score}),
        http.post("/api/v1/changes", json={"name": TEXT}),
    ]
    assert all(answer.is_success for answer in answers), [answer.text for answer in answers]
    assert http.post("/api/v1/turns", json={"input": TEXT, "time": TEXT}).status_code == 400
    assert http.post("/v1/traces", content=TEXT, headers=protobuf).status_code == 400


def test_nothing_personal_is_stored_logged_judged_sent_or_exported(cli, open_watch, model_server, webhook, tmp_path):
    grpc_port = free_port()
    with any_broker() as broker:
        topic = broker.new_topic()
        cli.configure(
            models=model_server.models,
            judges=[{"name": "steps", "check": "no_step_failed"}, {"name": "right", "question": "Is it right?"}],
            sampling={"rate": 1},
            ingest={"grpc_port": grpc_port},
            kafka=broker.settings(topic),
            alerts={"channels": [{"webhook": webhook.url}], "floors": {"steps": 0.99}},
        )
        server = cli.serve()
        send_over_http(server.http)
        with grpc.insecure_channel(f"127.0.0.1:{grpc_port}") as channel:
            TraceServiceStub(channel).Export(ExportTraceServiceRequest.FromString(spans(3)))
        with closing(KafkaProducer(bootstrap_servers=broker.address)) as producer:
            for value in (spans(4), json.dumps(record("queued")).encode(), TEXT.encode()):
                producer.send(topic, value).get()
        (tmp_path / "in.csv").write_text(f'id,question,answer,{MAIL}\nrow,"{TEXT}","{TEXT}","{TEXT}"\n')
        cli.run("ingest", "in.csv", "-", stdin=json.dumps(record("filed")))
        eventually(lambda: server.drained()["turns"] == 9)
        server.http.post("/api/v1/turns", json=[record(f"more{n}") | {"user_id": n} for n in range(10)])
        server.http.post("/api/v1/labels", json={"turn_id": "posted", "label": "fail", "note": TEXT, "by": MAIL})
        assert server.stop() == 0
    for command in ("run-once", "harvest", "export golden.jsonl --format promptfoo --out tests.yaml"):
        cli.run(*command.split())

    store = open_watch()
    outputs = {
        "store": stored_text(store) + file_bytes(store).decode(errors="replace"),
        "log": server.log.read_text(),
        "judge": "".join(str(request.json) for request in model_server.requests),
        "notices": "".join(str(request.json) for request in webhook.requests),
        "golden": (tmp_path / "golden.jsonl").read_text(),
    }
    assert all("<EMAIL_" in text for name, text in outputs.items() if name != "log")
    outputs["export"] = (tmp_path / "tests.yaml").read_text()
    assert [(name, secret) for name, text in outputs.items() for secret in SECRETS if secret in text] == []


def test_when_a_recognizer_raises_the_text_is_withheld_and_counted(open_watch, tmp_path):
    (tmp_path / "own.py").write_text(
        "from presidio_analyzer import EntityRecognizer\n"
        "class Fragile(EntityRecognizer):\n"
        "    def __init__(self): super().__init__(['THING'])\n"
        "    def load(self): pass\n"
        "    def analyze(self, text, entities, nlp_artifacts=None):\n"
        "        if 'quokka' in text: raise RuntimeError(text)\n"
        "        return []\n"
    )
    watch = open_watch(privacy={"recognizers": [f"{tmp_path}/own.py:Fragile"]})
    watch.ingest({"id": "t", "input": "my quokka is ill", "output": "Sorry to hear it."})
    assert "quokka" not in stored_text(watch)
    assert (watch.turn("t")["output"], watch.problems()["withheld_texts"]["count"]) == ("Sorry to hear it.", 1)
