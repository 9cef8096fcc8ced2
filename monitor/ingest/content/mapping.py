"""Reads the fields that the configuration maps to an application's own attributes."""

from collections.abc import Sequence
from fnmatch import fnmatchcase
from typing import Any

from judges import Document, ToolCall
from monitor.config.ingest import DocumentsSource, MappingConfig, Source, ToolCallsSource
from monitor.core.json_values import id_of, number_of, parse_nested_json
from monitor.core.part import Part
from monitor.ingest.content.encoded import decode
from monitor.ingest.content.messages import text_of
from monitor.ingest.content.reasoning import without_reasoning
from monitor.ingest.content.shapes import answer_in, indexed, names_in, question_in
from monitor.ingest.content.tool_results import error_in


def matches(value: Any, pattern: Any) -> bool:
    """Return whether a value matches a pattern with `*` and `?`, ignoring case."""
    return value is not None and fnmatchcase(str(value).lower(), str(pattern).lower())


def value_in(part: Part, source: Source) -> Any:
    """Return the value that a mapping's source names in a span or its resource, or None."""
    if source.span != "*" and not matches(part.name, source.span):
        return None
    found = follow(part.attributes, source.attribute)
    return follow(part.resource, source.attribute) if found is None else found


def follow(value: Any, path: str) -> Any:
    """Return the value at a dotted path. Keys may hold dots themselves, and JSON or a repr in a string is entered."""
    if not path:
        return value
    value = decode(value)
    if isinstance(value, list):
        index, _, rest = path.partition(".")
        is_index = index.removeprefix("-").isdecimal() and -len(value) <= int(index) < len(value)
        return follow(value[int(index)], rest) if is_index else None
    if not isinstance(value, dict):
        return None
    key = path
    while key and key not in value:
        key = key.rpartition(".")[0]
    return follow(value[key], path[len(key) + 1 :]) if key else None


def mapped_fields(spans: Sequence[Part], mapping: MappingConfig, *, keeps_json: bool = False) -> dict[str, Any]:
    """Return the turn's fields that the mapping finds. `spans` has the outermost first."""
    fields: dict[str, Any] = {}
    if mapping.input and (found := _values(spans, mapping.input)):
        fields["input"] = question_in(found[0]) or text_of(found[0])
    if mapping.output and (found := _values([*spans[:1], *spans[:0:-1]], mapping.output)):
        answer = text_of(found[0]) if keeps_json or (answer := answer_in(found[0])) is None else answer
        fields["output"] = without_reasoning(answer or "")
    if mapping.tags and (found := _values(spans, mapping.tags)):
        fields["tags"] = list(dict.fromkeys(tag for value in found for tag in names_in(value)))
    if mapping.documents and (found := _items(spans, mapping.documents)):
        fields["documents"] = [_document(item, mapping.documents) for item in found]
    if mapping.tool_calls and (found := _items(spans, mapping.tool_calls)):
        fields["tool_calls"] = [_tool_call(item, mapping.tool_calls) for item in found]
    return fields


def _values(spans: Sequence[Part], source: Source) -> list[Any]:
    return [value for span in spans if (value := value_in(span, source)) is not None]


def _items(spans: Sequence[Part], source: Source) -> list[Any]:
    """The items of a list, of a lone object, or of attributes numbered `name.0.key`."""
    items: list[Any] = []
    for span in spans:
        value = parse_nested_json(value_in(span, source))
        if value is None and matches(span.name, source.span):
            value = indexed(span.attributes, source.attribute)
        items += value if isinstance(value, list) else [] if value is None else [value]
    return [parse_nested_json(item) for item in items]


def _document(item: Any, paths: DocumentsSource) -> Document:
    if not isinstance(item, dict):
        return Document(content=text_of(item))
    id_, content, score = (follow(item, path) for path in (paths.id, paths.content, paths.score))
    return Document(id=id_of(id_), content=text_of(content), score=number_of(score))


def _tool_call(item: Any, paths: ToolCallsSource) -> ToolCall:
    result = follow(item, paths.result)
    return ToolCall(
        name=id_of(follow(item, paths.name)) or id_of(item) or "tool",
        arguments=parse_nested_json(follow(item, paths.arguments)),
        result=result,
        error=text_of(follow(item, paths.error) or None) or error_in(result),
    )
