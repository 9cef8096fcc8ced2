"""Everything that a store holds, as text."""

from contextlib import suppress

import zstandard

from monitor.store import compression
from monitor.store.schema import whole_schema


def stored_text(watch):
    """Every value of every table, decompressed."""
    return "\n".join(text_by_table(watch).values())


def text_by_table(watch):
    """Every value of each table, decompressed, and the words in the search index."""
    found = {}
    with watch.monitor.store.read() as db:
        for table in whole_schema().sorted_tables:
            values = []
            for value in (value for row in db.execute(table.select()) for value in row):
                if isinstance(value, bytes):
                    with suppress(zstandard.ZstdError):
                        value = compression.decompress(value)
                    value = value.decode(errors="replace")
                values.append(str(value))
            found[table.name] = "\n".join(values)
        if watch.monitor.store.is_postgres:
            words = db.exec_driver_sql("SELECT words::text FROM search")
        else:
            db.exec_driver_sql("CREATE VIRTUAL TABLE IF NOT EXISTS temp.words USING fts5vocab(main, search, row)")
            words = db.exec_driver_sql("SELECT term FROM temp.words")
        return found | {"search": "\n".join(words.scalars())}


def file_bytes(watch):
    return b"".join(path.read_bytes() for path in watch.monitor.config.data_dir.iterdir() if path.is_file())
