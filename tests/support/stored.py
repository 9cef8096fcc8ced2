"""Everything that a store holds, as text."""

from contextlib import suppress

import zstandard

from monitor.store import compression
from monitor.store.schema import whole_schema


def stored_text(watch):
    """Every value of every table, decompressed."""
    values = []
    with watch.monitor.store.read() as db:
        for table in whole_schema().sorted_tables:
            for value in (value for row in db.execute(table.select()) for value in row):
                if isinstance(value, bytes):
                    with suppress(zstandard.ZstdError):
                        value = compression.decompress(value)
                    value = value.decode(errors="replace")
                values.append(str(value))
    return "\n".join(values)


def file_bytes(watch):
    return b"".join(path.read_bytes() for path in watch.monitor.config.data_dir.iterdir() if path.is_file())
