from tests.release.interface import offered, recorded


def test_no_name_that_was_offered_is_gone_and_every_new_one_is_recorded():
    now, before = offered(), recorded()
    assert sorted(before - now) == []
    assert sorted(now - before) == [], "to keep these for good, run python -m tests.release.interface"
