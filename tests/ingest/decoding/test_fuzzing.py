import os
import random
from collections import Counter
from itertools import islice

from tests.support.fuzzing import requests

REQUESTS = int(os.environ.get("TURNWATCH_TEST_FUZZ_REQUESTS", "200"))


def test_damaged_requests_are_taken_or_refused_and_block_nothing(watch_on_each):
    watch, statuses = watch_on_each, Counter()
    for path, body, headers in islice(requests(random.Random(REQUESTS)), REQUESTS):
        statuses[watch.http.post(path, content=body, headers=headers).status_code] += 1
    watch.run()
    assert {200, 207, 400} <= statuses.keys() <= {200, 201, 202, 207, 400}
    assert "unreadable_traces" not in watch.problems()
    assert len(watch.items("turns")) == watch.status()["turns"] > REQUESTS / 4
