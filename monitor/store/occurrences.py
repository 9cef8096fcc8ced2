"""Counts how often each value has come up in a file, in flat memory."""

import sqlite3


class OccurrenceCounter:
    """Counts how often each digest has been seen. It spills to a temporary file, so give it only keyed hashes."""

    def __init__(self) -> None:
        self._db = sqlite3.connect("")
        self._db.execute("PRAGMA journal_mode = OFF")
        self._db.execute("CREATE TABLE copies (digest BLOB PRIMARY KEY, earlier INTEGER) WITHOUT ROWID")

    def add(self, digest: str) -> int:
        """Return how many times this hexadecimal digest was added before."""
        statement = "INSERT INTO copies VALUES (?, 0) ON CONFLICT DO UPDATE SET earlier = earlier + 1 RETURNING earlier"
        [(earlier,)] = self._db.execute(statement, [bytes.fromhex(digest)])
        return int(earlier)

    def close(self) -> None:
        self._db.close()
