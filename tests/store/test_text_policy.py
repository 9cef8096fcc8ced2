"""Every table says how erasure and retention reach its text."""

import pytest

from monitor.store import text_policy
from monitor.store.schema import whole_schema

TABLES = whole_schema().tables
NAMED_IN_CODE = {"alerts", "bodies", "feedback", "lookups", "parts", "text_keys", "texts", "traces", "turns", "work"}
NAMED_IN_CODE |= {"trace_owners"}


def goes_with_its_trace(table):
    parents = [key.column.table for key in table.foreign_keys if key.ondelete == "CASCADE" and not key.parent.nullable]
    return table.name == "traces" or any(goes_with_its_trace(parent) for parent in parents if parent is not table)


@pytest.mark.parametrize("name", sorted(TABLES))
def test_a_table_declares_how_erasure_and_retention_reach_it(name):
    table = TABLES[name]
    assert text_policy.INFO_KEY in table.info, f"give {name} an info= from monitor/store/text_policy.py"
    policy = table.info[text_policy.INFO_KEY]
    if policy.kind == "built_in":
        assert name in NAMED_IN_CODE, "erasure and retention do not name this table: use handled_by"
    elif policy.kind not in ("none", "handled"):
        assert "turn" in table.c and goes_with_its_trace(table), "erasure cannot reach it: use turn_column()"
        assert set(policy.cleared) <= set(table.c.keys())
