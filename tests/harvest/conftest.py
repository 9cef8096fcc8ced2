from functools import partial

import pytest

from monitor.harvest.appending import harvest_into
from monitor.harvest.choice import Wanted, choose
from monitor.report.scope import Scope


@pytest.fixture
def golden(tmp_path):
    return tmp_path / "golden.jsonl"


@pytest.fixture
def harvest(golden):
    """As the command, in this process."""

    def run(watch, dry_run=False, **options):
        return harvest_into(golden, Wanted(**options), partial(choose, watch.monitor, Scope()), dry_run=dry_run)

    return run
