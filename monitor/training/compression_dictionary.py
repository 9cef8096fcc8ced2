"""Made monitor/store/vocabulary.bin, the Zstandard dictionary of stored rows. Needs pyzstd.

    python -m monitor.training.compression_dictionary DATA_DIR OUT

The dictionary's text is written here. Only its byte frequencies come from the rows of a sample store: conversations
from STAR, tau-bench and MTRAG that the speed benchmark does not send, some with Russian and Ukrainian text.
The file is part of the stored format, so another dictionary needs a migration that compresses every row again.
"""

import sqlite3
import sys
from pathlib import Path
from typing import Any

import orjson
import pyzstd

from monitor.store.compression import decompress

PHRASES = """\
Здравствуйте, подскажите пожалуйста, где мой заказ? Спасибо за обращение. К сожалению, доставка задерживается. \
Чем ещё я могу вам помочь? Я не могу найти информацию, которая нужна. Сколько стоит, когда будет, если это можно \
Добрий день, підкажіть будь ласка, де моє замовлення? Дякую за звернення. На жаль, повернення коштів затримується. \
Чим ще я можу вам допомогти? Я не можу знайти інформацію, яка потрібна. Скільки коштує, коли буде, якщо це можна \
However, it is important to note that there are several different options available, depending on your account. \
For example, you should also be able to check the current status, change the address, or cancel it at any time. \
I'm sorry, but I don't have information about that. Unfortunately, I am unable to help you with this request. \
I understand, and I apologize for the inconvenience. Here are the following details for your reservation:\\n\\n1. ** \
Could you please provide your name and order number? Thank you for your patience. It has been successfully updated. \
Would you like me to proceed with the payment method? What would you like to do? Can you tell me which one you want? \
I would like to book an appointment. I need to know when, where and how many people. Hello, how can I help you today? \
Please let me know if there is anything else that I can do for you. <PERSON_<EMAIL_<PHONE_<ADDRESS_"""

ATTRIBUTES = """
gen_ai.tool.definitions gen_ai.tool.call.id gen_ai.tool.call.arguments gen_ai.tool.call.result gen_ai.tool.name
gen_ai.retrieval.documents gen_ai.retrieval.query.text gen_ai.conversation.id gen_ai.system_instructions
gen_ai.operation.name gen_ai.provider.name gen_ai.request.model gen_ai.response.model gen_ai.response.id
gen_ai.response.finish_reasons gen_ai.usage.input_tokens gen_ai.usage.output_tokens gen_ai.input.messages
gen_ai.usage.cache_read.input_tokens gen_ai.output.messages gen_ai.prompt.0.role gen_ai.completion.0.content
traceloop.span.kind traceloop.entity.name traceloop.entity.input traceloop.entity.output
traceloop.association.properties.session_id ai.operationId ai.prompt.messages ai.response.text ai.toolCall.args
ai.telemetry.metadata.sessionId langfuse.observation.type langfuse.observation.input langfuse.observation.output
langfuse.observation.model.name langfuse.observation.usage_details langfuse.trace.tags langfuse.release
langfuse.environment telemetry.sdk.language telemetry.sdk.name telemetry.sdk.version service.instance.id
deployment.environment.name exception.type exception.message exception.stacktrace retrieval.documents.0.document.id
retrieval.documents.0.document.content retrieval.documents.0.document.score llm.invocation_parameters
llm.tools.0.tool.json_schema input.mime_type output.mime_type llm.finish_reason
"""

TEXT = "\0"


def span(kind: str, attributes: dict[str, Any], **fields: Any) -> dict[str, Any]:
    head = {"kind": "span", "id": "", **fields, "name": kind.lower(), "start": 1, "end": 1}
    attributes = {"openinference.span.kind": kind, "session.id": ""} | attributes
    return head | {
        "attributes": attributes,
        "resource": {"service.name": "", "service.version": "v1"},
        "session_id": "",
    }


def shapes() -> list[Any]:
    call = {"llm.model_name": "gpt-4o", "llm.token_count.prompt": 1, "llm.token_count.completion": 1}
    tool_call = {f"tool_calls.0.tool_call.function.{name}": TEXT for name in ("name", "arguments")}
    sides = [(f"input_messages.{i}", ("user", "assistant")[i % 2]) for i in range(40)]
    for side, role in [*sides, ("output_messages.0", "assistant")]:
        call |= {f"llm.{side}.message.role": role, f"llm.{side}.message.content": TEXT}
    tool = {"tool.name": "", "output.value": TEXT} | {
        f"llm.input_messages.1.message.{k}": v for k, v in tool_call.items()
    }
    root = {"input.value": TEXT, "output.value": TEXT, "user.id": "user-", "tag.tags": [""]}
    spans = [span("TOOL", tool, parent_id=""), span("LLM", call, parent_id=""), span("AGENT", root, is_root=True)]
    asked = {"role": "assistant", "tool_calls": [{"name": "", "arguments": {}}]}
    history = [asked, *({"role": role, "content": TEXT} for role in ("tool", "system", *["user", "assistant"] * 3))]
    steps = [{"name": name, "kind": kind} for name, kind in (("agent", "agent"), ("llm", "model"), ("tool", "tool"))]
    turn: dict[str, Any] = {
        "input": TEXT,
        "output": TEXT,
        "history": history,
        "documents": [{"id": "", "content": TEXT}],
    }
    turn |= {"tool_calls": [{"name": "", "arguments": {}, "result": TEXT}], "steps": steps, "finish_reason": "stop"}
    turn |= {"tags": [""], "release": "v1", "prompt": "", "model": "gpt-4o", "language": "en", "metadata": {}}
    return [dict.fromkeys(ATTRIBUTES.split(), ""), [item | {"user_id": "user-", "arrival": 1} for item in spans], turn]


def main(data_dir: str, out: str) -> None:
    store = sqlite3.connect(Path(data_dir) / "turnwatch.db")
    rows = (row for table in ("texts", "parts", "bodies") for row in store.execute(f"SELECT body FROM {table}"))
    samples = [sample for (body,) in rows if len(sample := decompress(body)) < 4000]
    content = pyzstd.ZstdDict(orjson.dumps(shapes()) + PHRASES.encode(), is_raw=True)
    Path(out).write_bytes(pyzstd.finalize_dict(content, samples, 20_000, 5).dict_content)


if __name__ == "__main__":
    main(*sys.argv[1:])
