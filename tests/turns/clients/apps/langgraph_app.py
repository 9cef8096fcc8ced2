"""A graph that pauses for the user's consent, and is resumed.

Needs langgraph, langchain and langchain-openai, and by variant openinference-instrumentation-langchain,
opentelemetry-instrumentation-langchain (`openllmetry`) or langfuse.
"""

import os

from langchain_openai import ChatOpenAI
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition
from langgraph.types import Command, interrupt
from script import MODEL, QUESTIONS, SESSION, VARIANT, tracer_provider

config = {"configurable": {"thread_id": SESSION}, "tags": ["orders"]}
if VARIANT == "langfuse":
    from langfuse import Langfuse
    from langfuse.langchain import CallbackHandler

    Langfuse(public_key="pk", secret_key="sk", base_url=os.environ["OTEL_EXPORTER_OTLP_ENDPOINT"])
    config["callbacks"] = [CallbackHandler()]
elif VARIANT == "openllmetry":
    from opentelemetry.instrumentation.langchain import LangchainInstrumentor

    LangchainInstrumentor().instrument(tracer_provider=tracer_provider())
else:
    from openinference.instrumentation.langchain import LangChainInstrumentor

    LangChainInstrumentor().instrument(tracer_provider=tracer_provider())


def lookup(order: str) -> str:
    """Look up an order."""
    interrupt("May I open your order?")
    return f"{order} is shipped"


model = ChatOpenAI(model=MODEL).bind_tools([lookup])
builder = StateGraph(MessagesState)
builder.add_node("agent", lambda state: {"messages": [model.invoke(state["messages"])]})
builder.add_node("tools", ToolNode([lookup]))
builder.add_edge(START, "agent").add_edge("tools", "agent").add_conditional_edges("agent", tools_condition)
graph = builder.compile(checkpointer=InMemorySaver())
graph.invoke({"messages": [("user", QUESTIONS[0])]}, config)
graph.invoke(Command(resume="Yes, go ahead"), config)
