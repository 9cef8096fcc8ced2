"""Judges' versions. A new version starts a new series."""

import ast
import inspect
import json
import textwrap
from collections.abc import Callable
from hashlib import blake2b
from typing import Any

from pydantic import BaseModel


def version_of(*definition: object) -> str:
    """Return a short hash of the values in `definition`, which is the same in every process and release."""
    spelled = json.dumps(definition, sort_keys=True, default=_spell)
    return blake2b(spelled.encode(), digest_size=4).hexdigest()


def _spell(value: object) -> object:
    """Return a form of the value that is the same in every process, without a set's order or an object's address."""
    if isinstance(value, BaseModel):
        return value.model_dump(exclude_defaults=True)
    if isinstance(value, set | frozenset):
        return sorted(map(str, value))
    return getattr(value, "__qualname__", None) or str(value)


def logic_of(function: Callable[..., Any]) -> list[str]:
    """Return the code of `function` and of what it uses from its own file, without comments, docstrings or layout."""
    function = inspect.unwrap(function)
    try:
        own = ast.parse(textwrap.dedent(inspect.getsource(function)))
        module = ast.parse("".join(inspect.findsource(function)[0]))
    except (OSError, SyntaxError):
        code = function.__code__  # Typed at a prompt, or shipped without its source.
        return [code.co_code.hex(), *code.co_names, *(version_of(c) for c in code.co_consts if not inspect.iscode(c))]
    used: list[ast.AST] = [own]
    for node in used:
        names = {name.id for name in ast.walk(node) if isinstance(name, ast.Name)}
        used += [other for other in module.body if other not in used and names & _defined_by(other)]
    return [_without_docstrings(node) for node in used]


def _defined_by(statement: ast.stmt) -> set[str]:
    if isinstance(statement, ast.FunctionDef | ast.ClassDef):
        return {statement.name}
    return {n.id for n in ast.walk(statement) if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}


def _without_docstrings(tree: ast.AST) -> str:
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef | ast.ClassDef) and ast.get_docstring(node) is not None:
            node.body = node.body[1:]
    return ast.unparse(tree)
