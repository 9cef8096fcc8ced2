import json

import pytest

from monitor.core.clock import HOUR, iso
from tests.support.stored import file_bytes, stored_text
from tests.support.traffic import model_span, otlp, root_span, span, trace_id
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


def test_other_peoples_unfinished_traces_are_left_to_finish(watch):
    fill(watch)
    watch.send_otlp(otlp(model_span(7, 2, "Where is my parcel?")))
    watch.post("forget", {"session": "sess-a"})
    assert [turn["id"] for turn in watch.items("turns")] == ["b1"]
    watch.send_otlp(otlp(root_span(7, "Where is my parcel?", "On its way.", session="sess-c")))
    watch.run()
    assert not watch.turn(trace_id(7))["partial"]


def test_spans_that_came_before_the_one_that_names_the_person_are_erased(watch_on_each):
    watch = watch_on_each
    watch.send_otlp(otlp(model_span(1, 2, LONG)))
    watch.post("forget", {"session": "sess-a"})
    watch.send_otlp(otlp(root_span(1, LONG, "Sorry", session="sess-a")))
    watch.run()
    assert "zebrafinch" not in stored_text(watch)
    assert (watch.status()["spans"], watch.items("turns")) == (0, [])


def test_a_session_that_everybodys_inner_spans_name_does_not_take_everybody(watch):
    for trace, session in ((1, "sess-a"), (2, "sess-b")):
        inner = span(trace, 2, {"session.id": "tool-server"}, parent=1)
        watch.send_otlp(otlp(root_span(trace, "Hi", "Hello", session=session), inner))
    assert watch.post("forget", {"session": "sess-a"})["turns"] == 1


def test_a_session_known_only_from_feedback_on_a_missing_turn_is_erased(watch):
    watch.post("feedback", COMMENT | {"turn_id": "never-came"})
    assert watch.post("forget", {"session": "sess-a"})["feedback"] == 1
    assert "axolotlish" not in stored_text(watch)


@pytest.mark.parametrize("odd", ["u\0", "u\ud800"], ids=["nul", "surrogate"])
def test_an_id_that_the_database_cannot_hold_is_erased_as_it_was_stored(watch_on_each, odd):
    def post(route, body):
        headers = {"content-type": "application/json"}
        return watch_on_each.http.post(f"/api/v1/{route}", content=json.dumps(body), headers=headers).raise_for_status()

    post("turns", {"user_id": odd, "project": odd, "input": "Hi"})
    assert post("forget", {"user": odd, "project": odd}).json()["turns"] == 1


def test_a_change_of_settings_neither_doubles_spans_nor_hides_a_person(open_watch):
    def send(watch):
        bodies = {
            "trace-create": {"id": "ann@example.com/1", "userId": "ann@example.com", "input": "Hi", "output": "Hello"},
            "span-create": {"id": "ann@example.com/2", "traceId": "ann@example.com/1", "name": "step"},
        }
        events = [{"id": kind, "type": kind, "timestamp": iso(NOW), "body": body} for kind, body in bodies.items()]
        watch.http.post("/api/public/ingestion", json={"batch": events}).raise_for_status()
        watch.run()
        return watch.status()["spans"], watch.status()["turns"]

    assert send(open_watch(privacy={"enabled": False})) == send(watch := open_watch())
    assert watch.post("forget", {"user": "ann@example.com"})["turns"] == 1
    assert send(open_watch(privacy={"enabled": False})) == (0, 0)


def test_feedback_that_named_no_project_is_erased_with_its_session(watch):
    turn = {"id": "a1", "project": "shop", "session_id": "sess-a", "user_id": "u1", "input": "Hi"}
    watch.ingest(turn)
    feedback = [COMMENT, COMMENT | {"turn_id": "a1"}, COMMENT | {"turn_id": "never-came"}]
    watch.post("feedback", feedback)
    receipt = watch.post("forget", {"user": "u1", "project": "shop"})
    assert (receipt["sessions"], receipt["feedback"]) == (1, 3)
    assert not [word for word in ("axolotlish", "sess-a") if word in stored_text(watch)]

    watch.ingest(turn | {"id": "b1", "session_id": "sess-b", "user_id": "u2"})
    watch.post("forget", {"user": "u2"})
    watch.post("feedback", [*feedback, COMMENT | {"session_id": "sess-b"}])
    watch.run()
    assert "axolotlish" not in stored_text(watch)


def test_the_words_leave_a_small_index_at_every_erasure(watch):
    for word in ("zebrafinch", "quokkaword", "axolotlish"):
        watch.ingest([OTHERS | {"id": f"b-{word[0]}"}, {"id": word[0], "session_id": word[0], "input": word}])
        watch.post("forget", {"session": word[0]})
        assert word[2:].encode() not in file_bytes(watch)


def test_an_erasure_that_matches_nothing_says_so_and_what_would_match(watch, cli):
    watch.ingest(THEIRS[0] | {"input": "Write to ann@example.com"})
    said = cli.run("forget", "--user", "Ann@Example.com", "--yes").stdout
    assert said.startswith("Nothing matched this user")
    assert "--user would match 1 session, 1 turn" in said and "--value, it would match 1 session, 1 turn" in said
    unknown = cli.run("forget", "--session", "nobody", "--yes", "--json")
    assert json.loads(unknown.stdout)["turns"] == 0
    assert "use --value" in unknown.stderr and "would match" not in unknown.stderr
    assert [turn["id"] for turn in watch.items("turns")] == ["a1"]
