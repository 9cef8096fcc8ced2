"""How a table declares, in its `info`, whether it holds customers' text, and how erasure and retention reach it.

Customers' text is whatever comes from a conversation or is written about one, scrubbed or not: messages, tool calls,
feedback, a judge's reason, a reviewer's note, a title that a model made from them. Every table passes one of these as
`Table(..., info=...)`, or `tests/store/test_text_policy.py` fails:

    NO_CUSTOMER_TEXT         numbers, hashes, settings, and names that the team chose
    DELETED_ON_EXPIRY        rows of a turn, deleted when its text expires
    cleared_on_expiry(a="")  rows of a turn, whose named columns are overwritten when its text expires
    KEPT_UNTIL_ERASED        rows of a turn that outlive its text: ids, or people's work
    PREVENTS_EXPIRY          rows of a turn that also keep the turn's own text from expiring
    handled_by(erase=, expire=)  anything else

"Rows of a turn" have a `turn` column (`turns.turn_column()`), whose cascade deletes them when the turn is erased.
"""

from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from sqlalchemy import Connection, Table

from monitor.store.schema import whole_schema

INFO_KEY = "text_policy"

Handler = Callable[[Connection, Collection[int]], None]
"""Takes the pks of some traces (a turn has its trace's pk), in the transaction that erases or expires them."""


@dataclass(frozen=True, slots=True)
class TextPolicy:
    """What erasure and retention do with one table."""

    kind: Literal["none", "deleted", "cleared", "kept", "prevents_expiry", "handled", "built_in"]
    cleared: Mapping[str, Any] = field(default_factory=dict)
    erase: Handler | None = None
    expire: Handler | None = None


NO_CUSTOMER_TEXT = {INFO_KEY: TextPolicy("none")}
DELETED_ON_EXPIRY = {INFO_KEY: TextPolicy("deleted")}
KEPT_UNTIL_ERASED = {INFO_KEY: TextPolicy("kept")}
PREVENTS_EXPIRY = {INFO_KEY: TextPolicy("prevents_expiry")}
BUILT_IN = {INFO_KEY: TextPolicy("built_in")}
"""For the tables that erasure and retention name in their own code, such as traces, texts and feedback."""


def cleared_on_expiry(**values: Any) -> dict[str, TextPolicy]:
    """Declare rows of a turn whose columns get these values when the turn's text expires."""
    return {INFO_KEY: TextPolicy("cleared", cleared=values)}


def handled_by(*, erase: Handler, expire: Handler) -> dict[str, TextPolicy]:
    """Declare a table that removes its own text. Both functions run while the turns and their text are still there."""
    return {INFO_KEY: TextPolicy("handled", erase=erase, expire=expire)}


def declared() -> Iterator[tuple[Table, TextPolicy]]:
    """Yield every table with its policy."""
    return ((table, table.info[INFO_KEY]) for table in whole_schema().sorted_tables if INFO_KEY in table.info)
