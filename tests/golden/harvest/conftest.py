from functools import partial

import pytest

from monitor.core.projects import ALL_PROJECTS
from monitor.golden.harvest.selection import HarvestRequest, choose, harvest_into
from monitor.store.scope import Scope


@pytest.fixture
def golden(tmp_path):
    return tmp_path / "golden.jsonl"


@pytest.fixture
def harvest(golden):
    """As the command, in this process."""

    def run(watch, dry_run=False, **options):
        return harvest_into(
            golden, HarvestRequest(**options), partial(choose, watch.monitor, Scope(ALL_PROJECTS)), dry_run=dry_run
        )

    return run
