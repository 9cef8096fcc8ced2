"""Needs llama-index-core, llama-index-llms-openai and openinference-instrumentation-llama-index."""

import asyncio

from llama_index.core.agent.workflow import FunctionAgent
from llama_index.core.workflow import Context
from llama_index.llms.openai import OpenAI
from openinference.instrumentation import using_session
from openinference.instrumentation.llama_index import LlamaIndexInstrumentor
from script import MODEL, QUESTIONS, SESSION, SYSTEM, lookup, tracer_provider


async def main():
    agent = FunctionAgent(tools=[lookup], llm=OpenAI(model=MODEL), system_prompt=SYSTEM)
    context = Context(agent)
    for question in QUESTIONS:
        with using_session(SESSION):
            await agent.run(question, ctx=context)
        await asyncio.sleep(1)


LlamaIndexInstrumentor().instrument(tracer_provider=tracer_provider())
asyncio.run(main())
