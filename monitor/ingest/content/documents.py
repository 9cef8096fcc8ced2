"""Finds retrieved documents in a retriever's output, or beside an answer."""

from typing import Any

from judges import Document
from monitor.core.json_values import id_of, number_of
from monitor.ingest.content.encoded import decode
from monitor.ingest.content.messages import first_value, is_message, text_of

CONTENT_KEYS = ("content", "page_content", "pageContent", "text", "chunk", "snippet", "excerpt", "passage", "body")
ID_KEYS = ("id", "id_", "doc_id", "document_id", "source", "url", "uri", "file_name", "filename", "title")
LIST_KEYS = ("documents", "docs", "results", "matches", "hits", "chunks", "nodes", "outputs", "output")
BESIDE_AN_ANSWER = (
    *("sources", "source_documents", "sourceDocuments", "source_nodes", "sourceNodes", "documents", "docs"),
    *("context", "contexts", "retrieved_documents", "retrieved_docs", "retrieved_contexts", "citations", "references"),
)
ANSWER_WRAPPERS = ("outputs", "output", "result", "response", "data")


def documents_in(value: Any) -> list[Document]:
    """Return the documents in a retriever's output."""
    value = decode(value)
    if isinstance(value, dict):
        listed = first_value(value, *LIST_KEYS)
        value = listed if isinstance(listed, list) else [value]
    items = value if isinstance(value, list) else [value]
    if len(items) == 1 and isinstance(items[0], list) and not _is_scored(items[0]):  # Chroma has a list for each query.
        items = items[0]
    return [_document(item) for item in items if item]


def documents_beside_answer(output: Any) -> list[Document]:
    """Return the sources that an output lists next to its answer."""
    if not isinstance(output := decode(output), dict):
        return []
    for holder in (output, *(inner for key in ANSWER_WRAPPERS if isinstance(inner := output.get(key), dict))):
        lists = [found for key in BESIDE_AN_ANSWER if (found := _sources(holder.get(key)))]
        if lists:
            return max(lists, key=lambda documents: any(document.content for document in documents))
    return []


def _sources(value: Any) -> list[Document]:
    """Convert a list of sources to documents. One that is a single word is a file name or address, and has no text."""
    items = value if isinstance(value, list) else [value] if isinstance(value, str) else []
    return [
        Document(id=item) if isinstance(item, str) and " " not in item else _document(item)
        for item in items
        if item and isinstance(item, str | dict | list) and not is_message(item)
    ]


def _is_scored(item: Any) -> bool:
    return isinstance(item, list) and len(item) == 2 and type(item[1]) is float


def _document(given: Any) -> Document:
    item = decode(given)
    if _is_scored(item) and isinstance(item[0], dict):
        item = item[0] | {"score": item[1]}
    if not isinstance(item, dict):
        return Document(content=text_of(given))
    for wrapper in ("kwargs", "node", "document", "payload", "metadata", "meta"):
        if isinstance(inner := decode(item.get(wrapper)), dict):
            item = inner | {key: value for key, value in item.items() if key not in ("id", wrapper) or id_of(value)}
    id_, content = next(filter(None, (id_of(item.get(key)) for key in ID_KEYS)), None), first_value(item, *CONTENT_KEYS)
    unknown_shape = content is None and item.keys() - {*ID_KEYS, "score", "page"}
    return Document(id=id_, content=text_of(item if unknown_shape else content), score=number_of(item.get("score")))


def source_in(metadata: Any) -> str | None:
    """Return the name or address that a document's metadata gives it."""
    return _document(found).id if isinstance(found := decode(metadata), dict) else None


def looks_like_documents(value: Any) -> bool:
    """Return whether an untyped step's output is a list of texts with ids, scores or sources."""
    if not isinstance(value, list) or not value:
        return False
    return all(
        isinstance(item, dict)
        and isinstance(first_value(item, *CONTENT_KEYS), str)
        and first_value(item, "id", "score", "metadata", "source") is not None
        and not is_message(item)
        for item in value
    )
