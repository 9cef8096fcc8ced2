import pytest

from monitor.core.clock import HOUR, iso
from tests.support.stored import file_bytes, stored_text
from tests.support.traffic import model_span, otlp, root_span
from tests.support.watch import NOW

LONG = "the zebrafinch feeder arrived dented, and the seed tray underneath it was missing altogether"
THEIRS = [
    {"id": "a1", "session_id": "sess-a", "user_id": "ann@example.com", "input": f"{LONG}; call +380 67 123 4567"},
    {"id": "a2", "session_id": "sess-a", "input": "quokkaword", "history": [{"role": "user", "content": LONG}]},
]
OTHERS = {"id": "b1", "session_id": "sess-b", "user_id": "u2", "input": "Hi", "output": "Hello"}
COMMENT = {"session_id": "sess-a", "name": "thumbs", "value": 0, "comment": "axolotlish"}


def fill(watch):
    watch.post("feedback", COMMENT)
    watch.ingest([turn | {"time": iso(NOW - HOUR)} for turn in [*THEIRS, OTHERS]])


@pytest.mark.parametrize("who", [{"user": "ann@example.com"}, {"session": "sess-a"}, {"value": "+380671234567"}])
def test_a_person_is_erased_and_a_resend_does_not_restore_them(watch_on_each, who):
    watch = watch_on_each
    fill(watch)
    assert "zebrafinch" in stored_text(watch)
    receipt = watch.post("forget", who)
    assert (receipt["sessions"], receipt["turns"], receipt["feedback"]) == (1, 2, 1)
    fill(watch)
    assert [turn["id"] for turn in watch.items("turns")] == ["b1"]
    assert (watch.rate("answered")["n"], watch.status()["turns"]) == (1, 1)
    assert watch.problems()["erased_items"]["count"] == 3
    assert not [word for word in ("zebrafinch", "quokkaword", "axolotlish", "sess-a") if word in stored_text(watch)]


def test_the_bytes_leave_the_sqlite_files(watch):
    fill(watch)
    tails = [b"brafinch", b"okkaword", b"olotlish"]
    assert all(tail in file_bytes(watch) for tail in tails)
    watch.post("forget", {"session": "sess-a"})
    assert not [tail for tail in tails if tail in file_bytes(watch)]


def test_a_trace_that_has_not_settled_is_erased_too(watch):
    watch.send_otlp(otlp(model_span(1, 2, LONG)))
    watch.send_otlp(otlp(root_span(1, LONG, "Sorry", session="sess-a")))
    assert watch.post("forget", {"session": "sess-a"})["turns"] == 1
    watch.send_otlp(otlp(model_span(1, 3, LONG)))
    assert "zebrafinch" not in stored_text(watch)
    assert watch.status()["spans"] == 0


def test_a_person_who_comes_back_is_monitored_again(watch):
    fill(watch)
    watch.post("forget", {"user": "ann@example.com"})
    watch.ingest({"id": "a3", "user_id": "ann@example.com", "input": "Hi again", "time": iso(NOW + HOUR)})
    assert watch.turn("a3")["input"] == "Hi again"


def test_the_same_id_in_another_project_can_be_spared(watch):
    watch.ingest([OTHERS | {"project": "one"}, OTHERS | {"project": "two"}])
    watch.post("forget", {"user": "u2", "project": "one"})
    assert [turn["project"] for turn in watch.items("turns")] == ["two"]


def test_their_cases_are_listed_and_can_be_removed_afterwards(watch, cli):
    failed = {"output": "", "time": iso(NOW - HOUR)}
    watch.ingest([THEIRS[0] | failed, OTHERS | failed | {"input": "Where is my parcel?"}])
    cli.run("harvest", "--out", "golden.jsonl")
    golden = cli.folder / "golden.jsonl"
    (listed,) = cli.json("forget", "--user", "ann@example.com", "--yes")
    assert len(listed["cases_left"]) == 1 and "zebrafinch" in golden.read_text()
    (removed,) = cli.json("forget", "--user", "ann@example.com", "--yes", "--golden", golden)
    assert removed["cases_removed"] == listed["cases_left"]
    assert "zebrafinch" not in golden.read_text() and "parcel" in golden.read_text()
