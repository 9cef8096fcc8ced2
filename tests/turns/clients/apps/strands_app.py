"""Needs strands-agents[openai]. The variant `latest` opts in to the newer GenAI convention."""

import os

from script import MODEL, QUESTIONS, SESSION, SYSTEM, VARIANT, lookup, tracer_provider
from strands import Agent, tool
from strands.models.openai import OpenAIModel

if VARIANT == "latest":
    os.environ["OTEL_SEMCONV_STABILITY_OPT_IN"] = "gen_ai_latest_experimental"
tracer_provider()
agent = Agent(
    OpenAIModel(model_id=MODEL), tools=[tool(lookup)], system_prompt=SYSTEM, trace_attributes={"session.id": SESSION}
)
for question in QUESTIONS:
    agent(question)
