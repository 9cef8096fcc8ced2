"""Erasure, retention and deduplication on a store that release 0.1.0 wrote, whose scrubber judged ids differently."""

import shutil

import pytest

from monitor.core.clock import DAY
from tests.maintenance.first_release import ARCHIVE, ERASED, HANDLES, SETTINGS, send, turns_of
from tests.support.stored import stored_text

# With people's names left alone, the id that 0.1.0 hid is shown. By default, the one that it showed is hidden.
EITHER_WAY = pytest.mark.parametrize("privacy", [{}, {"types": {"PERSON": False}}], ids=["stricter", "laxer"])


@pytest.fixture
def upgraded(open_watch, tmp_path):
    shutil.unpack_archive(ARCHIVE, tmp_path / "data")

    def opened(**config):
        watch = open_watch(**SETTINGS, **config)
        watch.now += DAY
        return watch

    return opened


@EITHER_WAY
def test_a_resend_changes_nothing_and_restores_nobody(upgraded, privacy):
    watch = upgraded(privacy=privacy)
    before = watch.items("turns"), watch.status()["spans"]
    send(watch)
    assert (watch.items("turns"), watch.status()["spans"]) == before
    assert [len(watch.turn(turn["id"])["feedback"]) for turn in before[0] if turn["user_id"]] == [1, 1]
    watch.ingest(turns_of(ERASED, id="another", session_id="another"))
    assert watch.status()["turns"] == 3


@EITHER_WAY
@pytest.mark.parametrize("handle", HANDLES)
def test_old_and_new_turns_are_one_session_and_one_person(upgraded, privacy, handle):
    watch = upgraded(privacy=privacy)
    watch.ingest([turns_of(handle, id="next"), turns_of(handle, id="other", session_id="other")])
    assert len({turn["session_id"] for turn in watch.items("turns", session=f"{handle}-chat")}) == 1
    assert len(watch.items("turns", user=handle)) == 3
    receipt = watch.post("forget", {"user": handle})
    assert (receipt["sessions"], receipt["turns"], receipt["feedback"]) == (2, 3, 1)
    assert handle not in stored_text(watch)


def test_a_pseudonymous_project_stays_one_project(upgraded):
    watch = upgraded()
    watch.ingest({"id": "p2", "project": "simpson", "user_id": "u9", "input": "Hi"})
    assert watch.turn("p2")["project"] == watch.turn("p1")["project"]
    assert watch.post("forget", {"user": "u9", "project": "simpson"})["turns"] == 1


def test_traces_that_were_no_turns_are_erased(upgraded):
    watch = upgraded()
    assert all(word in stored_text(watch) for word in ("dingoword", "quollword"))
    assert watch.post("forget", {"user": "u1"})["other_traces"] == 2
    assert not [word for word in ("dingoword", "quollword") if word in stored_text(watch)]


def test_all_of_its_text_expires(upgraded):
    watch = upgraded(retention={"text_days": 30})
    words = ["wombatword", "numbatword", "bilbyword", "dingoword", "quollword"]
    watch.run()
    assert [word for word in words if word in stored_text(watch)] == words
    watch.now += 30 * DAY
    watch.run()
    assert [word for word in words if word in stored_text(watch)] == []
