"""The column type for a list of roles."""

from typing import Any

import orjson
from sqlalchemy import Dialect, Text, TypeDecorator

from monitor.core.roles import Grant


class GrantList(TypeDecorator[tuple[Grant, ...]]):
    """Grants, stored as JSON: `[{"role": "viewer", "projects": ["shop"]}]`, with null for all projects."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: Any, dialect: Dialect) -> str:
        return orjson.dumps([grant.record for grant in value]).decode()

    def process_result_value(self, value: Any, dialect: Dialect) -> tuple[Grant, ...]:
        return tuple(Grant.of(entry["role"], entry["projects"]) for entry in orjson.loads(value))
