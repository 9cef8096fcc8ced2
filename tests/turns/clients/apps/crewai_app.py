"""Needs crewai, openinference-instrumentation-crewai and openinference-instrumentation-openai."""

from crewai import LLM, Agent, Crew, Task
from crewai.tools import tool
from openinference.instrumentation import using_session
from openinference.instrumentation.crewai import CrewAIInstrumentor
from openinference.instrumentation.openai import OpenAIInstrumentor
from script import MODEL, QUESTIONS, SESSION, SYSTEM, lookup, tracer_provider

provider = tracer_provider()
CrewAIInstrumentor().instrument(tracer_provider=provider)
OpenAIInstrumentor().instrument(tracer_provider=provider)
for question in QUESTIONS:
    agent = Agent(role="Support", goal="Help", backstory=SYSTEM, llm=LLM(model=MODEL), tools=[tool("lookup")(lookup)])
    task = Task(description="Answer the customer: {question}", expected_output="One sentence", agent=agent)
    with using_session(SESSION):
        Crew(agents=[agent], tasks=[task], tracing=False).kickoff(inputs={"question": question})
