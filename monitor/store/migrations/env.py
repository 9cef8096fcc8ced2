"""Alembic's entry point. The caller supplies the connection, its transaction and the version table's name."""

from alembic import context

given = context.config.attributes
context.configure(
    connection=given["connection"],
    version_table=given.get("version_table", "alembic_version"),
    version_table_schema=given.get("version_table_schema"),
)
context.run_migrations()
