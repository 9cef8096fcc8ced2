"""How to make each client send the messages of its model calls."""

from collections.abc import Sequence

from monitor.core.part import Part

OPENTELEMETRY = (
    "set OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT=SPAN_ONLY and "
    "OTEL_SEMCONV_STABILITY_OPT_IN=gen_ai_latest_experimental in the application"
)
# By the start of an attribute's name, or of the instrumentation scope's.
SWITCHES = {
    "traceloop": "set TRACELOOP_TRACE_CONTENT=true in the application",
    "llm.request.type": "set TRACELOOP_TRACE_CONTENT=true in the application",
    "openinference": "unset OPENINFERENCE_HIDE_INPUTS, OPENINFERENCE_HIDE_OUTPUTS and their like in the application",
    "langfuse": "pass input and output to Langfuse, and leave LANGFUSE_OBSERVE_DECORATOR_IO_CAPTURE_ENABLED on",
    "pydantic": "use InstrumentationSettings(include_content=True) in the application",
    "semantic_kernel": (
        "set SEMANTICKERNEL_EXPERIMENTAL_GENAI_ENABLE_OTEL_DIAGNOSTICS_SENSITIVE=true in the application, and export "
        "the logger `semantic_kernel` at the level INFO over OTLP"
    ),
    "litellm": "leave LiteLLM's turn_off_message_logging off",
    "ai.": "leave recordInputs and recordOutputs on in the AI SDK's telemetry settings",
}


def content_switch(parts: Sequence[Part]) -> str:
    """Return the advice for a trace that came without its messages."""
    names = {name for part in parts for name in (part.library, *part.attributes)}
    found = (switch for start, switch in SWITCHES.items() if any(name.startswith(start) for name in names))
    return next(found, OPENTELEMETRY)
