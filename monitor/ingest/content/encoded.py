"""Decodes structures that arrive as text: JSON that was encoded more than once, and Python's `repr`."""

import ast
import json
import re
from typing import Any

from monitor.core.errors import InputError
from monitor.core.json_values import parse_json, parse_nested_json

MAX_ENCODINGS = 4
# Parsing Python takes about a hundred times the text's size in memory.
MAX_REPR_LENGTH = 300_000
_CLASS = r"(?:[a-z_]\w{0,40}\.){0,6}[A-Z]\w{0,60}\(\s{0,20}(?:\w{1,40}=|\))"
# A dictionary, an object such as `AIMessage(content=…)`, a list of either, or a pydantic model's `str`.
_STRUCTURE = re.compile(
    rf"""\s{{0,8}}(?:[\[(]\s{{0,8}}){{0,3}}(?:\{{\s*\\*["'][^\n]{{0,200}}?["']\s*:|{_CLASS})
    |(?:\[\s*){{1,2}}\(?["']|\(["']|[a-z_]{{2,30}}=(?:['\[{{<]|"|None\b|{_CLASS})""",
    re.VERBOSE,
)
# What a decorator records for an object that has no `repr` of its own, such as a stream.
OPAQUE_OBJECT = re.compile(
    r"<(?:\w*Response(?: \[\d+[ \w]*\])?|\w*[gG]enerator|.{1,200} (?:at 0x[0-9a-fA-F]+|object))>|\[object \w+\]"
)
_STRING = r'"""(?s:.*?)(?:"""|\Z)|' r"""'(?:[^'\\\n]|\\.)*+'|"(?:[^"\\\n]|\\.)*+\""""
# A string that is never closed takes the rest of the text, or each quote inside it would start another search.
_NOT_PYTHON = re.compile(
    rf"""({_STRING}|['"](?s:.*))|<[\w.]{{1,100}}:\ ({_STRING}|-?\d+)>|(<[^<>'"]{{0,200}}>)
    |(?<![,(\s])\ (?=\w{{1,60}}=)""",
    re.VERBOSE,
)
_KEYWORDS_ONLY = re.compile(r"\w+=")
_BYTES = re.compile(r"""b['"]""")
_MESSAGE_CLASS = re.compile(r"(Human|AI|System|Tool)Message(Chunk)?")


def looks_like_structure(text: str) -> bool:
    """Return whether a text starts as JSON or a Python object does. It may be cut short."""
    return bool(_STRUCTURE.match(text) or (text[:1] in "<[" and OPAQUE_OBJECT.fullmatch(text)))


def is_structure(text: str) -> bool:
    """Return whether a text is JSON or a Python object, whole or cut short, and not prose that starts with one."""
    if not looks_like_structure(text):
        return False
    is_cut_short = sum(map(text.count, "{[(")) > sum(map(text.count, "}])"))
    return is_cut_short or text.rstrip()[-1] in "}])>" or decode(text) is not text


def decode(value: Any) -> Any:
    """Return what a string encodes, through every layer of JSON or `repr`. Anything else is returned unchanged."""
    for _ in range(MAX_ENCODINGS):
        if type(value) is not str:
            break
        decoded = parse_nested_json(value)
        if decoded is value and (_STRUCTURE.match(value) or _BYTES.match(value)):
            decoded = parse_repr(value)
        if decoded is value:
            break
        value = decoded
    return value


def parse_repr(text: str) -> Any:
    """Parse a Python `repr` into JSON values, or return the text if it is none. Nothing is evaluated.

    An object becomes a dictionary of its keyword arguments, and an enum member becomes its value.
    """
    if len(text) > MAX_REPR_LENGTH:
        return text
    source = _NOT_PYTHON.sub(lambda found: found[1] or found[2] or ("None" if found[3] else ", "), text.strip())
    try:
        tree = ast.parse(f"Model({source})" if _KEYWORDS_ONLY.match(source) else source, mode="eval")
        return parse_json(json.dumps(_literal(tree.body)))
    except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError, InputError):
        return text


def _literal(node: ast.expr | None) -> Any:
    match node:
        case ast.Constant(value=bytes() as data):
            return data.decode(errors="replace")
        case ast.Constant(value=value):
            return None if value is ... else value
        case ast.List(elts=items) | ast.Tuple(elts=items) | ast.Set(elts=items):
            return [_literal(item) for item in items]
        case ast.Dict(keys=keys, values=values):
            return {str(_literal(key)): _literal(value) for key, value in zip(keys, values, strict=True)}
        case ast.Call(func=function, args=args, keywords=keywords):
            fields = {str(keyword.arg): _literal(keyword.value) for keyword in keywords}
            if args and not fields:
                return _literal(args[0]) if len(args) == 1 else [_literal(arg) for arg in args]
            # LangChain's messages give their role only by their class.
            speaker = _MESSAGE_CLASS.fullmatch(ast.unparse(function))
            return {"type": speaker[0] if speaker[2] else speaker[1].lower()} | fields if speaker else fields
        case ast.Name() | ast.Attribute():
            return {"null": None, "true": True, "false": False}.get(name := ast.unparse(node), name)
        case ast.UnaryOp():
            return ast.literal_eval(node)
    raise ValueError("not a literal")
