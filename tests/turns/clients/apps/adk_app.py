"""Needs google-adk and litellm."""

import asyncio
import os

from google.adk.agents import Agent
from google.adk.models.lite_llm import LiteLlm
from google.adk.runners import InMemoryRunner
from google.genai.types import Content, Part
from script import MODEL, QUESTIONS, SESSION, SYSTEM, lookup, tracer_provider


async def main():
    agent = Agent(name="shop", model=LiteLlm(f"openai/{MODEL}"), instruction=SYSTEM, tools=[lookup])
    runner = InMemoryRunner(agent, app_name="shop")
    await runner.session_service.create_session(app_name="shop", user_id="u1", session_id=SESSION)
    for question in QUESTIONS:
        message = Content(role="user", parts=[Part(text=question)])
        async for _ in runner.run_async(user_id="u1", session_id=SESSION, new_message=message):
            pass


os.environ["OTEL_SEMCONV_STABILITY_OPT_IN"] = "gen_ai_latest_experimental"
os.environ["OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT"] = "SPAN_ONLY"
tracer_provider()
asyncio.run(main())
