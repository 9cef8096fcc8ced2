"""One small turn, as each client spells it."""

import json
from base64 import b64decode

from google.protobuf.json_format import MessageToDict
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

QUESTION, ANSWER, SYSTEM = "Де моє замовлення?", "It ships on Friday.", "You help with orders."
ARGUMENTS, RESULT = {"order": "W1"}, {"status": "shipped"}
MODEL = "gpt-4o-mini"
ASKED = [{"role": "system", "content": SYSTEM}, {"role": "user", "content": QUESTION}]
WRAPPED_QUESTION = json.dumps({"args": [QUESTION], "kwargs": {}})
WRAPPED_ARGUMENTS = json.dumps({"args": [], "kwargs": ARGUMENTS})


def genai_message(role, text):
    return {"role": role, "parts": [{"type": "text", "content": text}]}


def as_json(body):
    """An OTLP trace request in protobuf, as OTLP JSON."""
    request = MessageToDict(ExportTraceServiceRequest.FromString(body), use_integers_for_enums=True)
    for span in (s for r in request["resourceSpans"] for scope in r["scopeSpans"] for s in scope["spans"]):
        span |= {key: b64decode(span[key]).hex() for key in ("traceId", "spanId", "parentSpanId") if key in span}
    return request


def flattened(prefix, value):
    if not isinstance(value, dict | list):
        return {prefix: value}
    items = value.items() if isinstance(value, dict) else enumerate(value)
    return {name: leaf for key, item in items for name, leaf in flattened(f"{prefix}.{key}", item).items()}


def openinference():
    def call(reply):
        attributes = {"openinference.span.kind": "LLM", "llm.model_name": MODEL}
        attributes |= flattened("llm.token_count", {"prompt": 100, "completion": 10})
        attributes |= flattened("llm.input_messages", [{"message": message} for message in ASKED])
        return attributes | flattened("llm.output_messages.0.message", {"role": "assistant"} | reply)

    asks = {"tool_call": {"id": "c1", "function": {"name": "lookup", "arguments": json.dumps(ARGUMENTS)}}}
    tool = {"openinference.span.kind": "TOOL", "tool.name": "lookup", "output.value": json.dumps(RESULT)}
    answer = {"contents": [{"message_content": {"type": "text", "text": ANSWER}}]}
    root = {"openinference.span.kind": "CHAIN", "session.id": "s1", "user.id": "u1", "tag.tags": ["orders"]}
    return root, call({"tool_calls": [asks]}), tool, call(answer)


def genai():
    def call(piece):
        return {
            "gen_ai.operation.name": "chat",
            "gen_ai.request.model": MODEL,
            "gen_ai.system_instructions": json.dumps([{"type": "text", "content": SYSTEM}]),
            "gen_ai.input.messages": json.dumps([genai_message("user", QUESTION)]),
            "gen_ai.output.messages": json.dumps([{"role": "assistant", "parts": [piece]}]),
        } | flattened("gen_ai.usage", {"input_tokens": 100, "output_tokens": 10})

    tool = {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": "lookup"}
    tool["gen_ai.tool.call.result"] = json.dumps(RESULT)
    root = {"gen_ai.operation.name": "invoke_agent", "gen_ai.conversation.id": "s1", "gen_ai.usage.input_tokens": 200}
    root |= flattened("ai.settings.context", {"userId": "u1", "tags": "orders"})
    asks = {"type": "tool_call", "id": "c1", "name": "lookup", "arguments": ARGUMENTS}
    return root, call(asks), tool, call({"type": "text", "content": ANSWER})


def pydantic_ai():
    messages = [genai_message(*said) for said in [("user", "Hi"), ("assistant", "Hello"), ("user", QUESTION)]]
    root = {"pydantic_ai.all_messages": json.dumps(messages), "pydantic_ai.new_message_index": 2}
    root |= {"final_result": ANSWER, "gen_ai.conversation.id": "s1"}
    return root | {"metadata": json.dumps({"user_id": "u1", "tags": ["orders"]})}, *genai()[1:]


def openllmetry():
    def call(reply):
        usage = {"prompt_tokens": 100, "completion_tokens": 10}
        named = {"request.model": MODEL, "prompt": ASKED, "completion": [reply], "usage": usage}
        return {"llm.request.type": "chat"} | flattened("gen_ai", named)

    def step(kind, name, given, returned):
        entity = {"name": name, "input": given, "output": json.dumps(returned)}
        return flattened("traceloop", {"span.kind": kind, "entity": entity})

    ids = flattened("traceloop.association.properties", {"session_id": "s1", "user_id": "u1", "tags": "orders"})
    asks = {"tool_calls": [{"id": "c1", "name": "lookup", "arguments": json.dumps(ARGUMENTS)}]}
    root, tool = step("workflow", "turn", WRAPPED_QUESTION, ANSWER), step("tool", "lookup", WRAPPED_ARGUMENTS, RESULT)
    return root | ids, call(asks), tool, call({"content": ANSWER})


def langfuse():
    def observation(kind, given, returned, **more):
        return flattened("langfuse.observation", {"type": kind, "input": given, "output": returned} | more)

    def call(reply):
        usage = json.dumps({"input": 60, "input_cached_tokens": 40, "output": 10})
        request = json.dumps({"tools": [{"name": "lookup"}], "messages": ASKED})
        return observation("generation", request, reply, usage_details=usage, model={"name": MODEL})

    asks = {"role": "assistant", "content": [{"type": "tool_use", "id": "c1", "name": "lookup", "input": ARGUMENTS}]}
    ids = {"session.id": "s1", "user.id": "u1", "langfuse.trace.tags": ["orders"]}
    tool = observation("span", WRAPPED_ARGUMENTS, json.dumps(RESULT))
    return observation("span", WRAPPED_QUESTION, ANSWER) | ids, call(json.dumps(asks)), tool, call(ANSWER)


def vercel():
    def call(response):
        named = {"operationId": "ai.generateText.doGenerate", "model.id": MODEL, "prompt.messages": json.dumps(ASKED)}
        return flattened("ai", named | {"response": response, "usage": {"inputTokens": 100, "outputTokens": 10}})

    root = {"operationId": "ai.generateText", "prompt": json.dumps({"prompt": QUESTION}), "usage.inputTokens": 200}
    root["telemetry.metadata"] = {"sessionId": "s1", "userId": "u1", "tags": "orders"}
    asks = json.dumps([{"toolCallId": "c1", "toolName": "lookup", "input": json.dumps(ARGUMENTS)}])
    tool = {"operationId": "ai.toolCall", "toolCall": {"name": "lookup", "id": "c1", "result": json.dumps(RESULT)}}
    return flattened("ai", root), call({"toolCalls": asks}), flattened("ai", tool), call({"text": ANSWER})


# Each gives the attributes of a root, a model call that asks for a tool, the tool, and the call that answers.
CLIENTS = (openinference, genai, pydantic_ai, openllmetry, langfuse, vercel)
