"""Needs mlflow-skinny and openai."""

import os

os.environ["OTEL_EXPORTER_OTLP_TRACES_ENDPOINT"] = os.environ.pop("OTEL_EXPORTER_OTLP_ENDPOINT") + "/v1/traces"
os.environ["OTEL_EXPORTER_OTLP_TRACES_PROTOCOL"] = "http/protobuf"

import mlflow
import openai
from script import QUESTIONS, SESSION, converse, lookup

mlflow.openai.autolog()
reply = converse(openai.OpenAI().chat.completions.create, mlflow.trace(lookup, span_type="TOOL"))


@mlflow.trace(span_type="AGENT")
def answer(question):
    # It leaves a trace's metadata, and so `mlflow.trace.session`, out of OTLP.
    mlflow.get_current_active_span().set_attribute("session.id", SESSION)
    return reply(question)


for question in QUESTIONS:
    answer(question)
