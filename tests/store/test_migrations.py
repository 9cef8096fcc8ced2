from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from monitor.store.schema import whole_schema


def test_the_migrations_make_the_tables_that_the_code_declares(watch_on_each):
    def is_declared(name, kind, _parents):
        return not (kind == "table" and name.startswith(("search", "turnwatch_version")))

    with watch_on_each.monitor.store.read() as db:
        context = MigrationContext.configure(db, opts={"include_name": is_declared})
        assert compare_metadata(context, whole_schema()) == []
