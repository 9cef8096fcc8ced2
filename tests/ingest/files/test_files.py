import gzip
import io
import json
from zoneinfo import ZoneInfo

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from monitor.core.errors import InputError
from monitor.ingest.files import Options, import_file
from monitor.ingest.files.fields import OTHER_NAMES, columns_for
from monitor.ingest.files.times import Times


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


def take(watch, text, *pairs, **options):
    """Import, and return the complaints by line."""
    complaints, options = {}, Options(columns_for(pairs), **options)
    watch.now += 1_000_000
    outcome = import_file(watch.monitor, io.BytesIO(text.encode()), "", options, complaints.__setitem__)
    assert outcome.stopped is None
    return complaints


def turns(watch):
    watch.run()
    return watch.items("turns")


def feedback(turn):
    return {given["name"]: given["value"] for given in turn["feedback"]}


@pytest.mark.parametrize(("separator", "clear", "unclear"), [(";", "1,250", "1.250"), (",", "1.250", '"1,250"')])
def test_a_mark_that_could_be_for_thousands_is_not_guessed_at(watch, separator, clear, unclear):
    rows = [("input", "latency_ms"), ("a", clear), ("b", unclear)]
    complaints = take(watch, "".join(separator.join(row) + "\n" for row in rows))
    assert "could mark thousands or decimals" in complaints[3]
    assert [turn["latency_ms"] for turn in turns(watch)] == [1.25]


def test_a_spreadsheet_gives_typed_turns(watch):
    table = (
        "Support log;;\r\n"
        "Date;Time;Question;Answer;Conversation ID;Tags;Prompt tokens;Cost;Thumbs;Context;Plan\r\n"
        "01.12.2026;10:30;Where is it?;On its way;s1;shipping, late;1 200;0,002;down;[1] Ships daily;gold\r\n"
        "01.12.2026;10:31;Hello?;;s1;;N/A;;;;\r\n"
    )
    assert take(watch, table, "metadata.plan=Plan", times=Times(ZoneInfo("Europe/Kyiv"))) == {}
    first, second = turns(watch)
    assert (first["time"], first["input"], first["output"]) == ("2026-12-01T08:30:00Z", "Where is it?", "On its way")
    assert (first["session_id"], first["tags"], first["metadata"]) == ("s1", ["shipping", "late"], {"plan": "gold"})
    assert (first["input_tokens"], first["cost_usd"]) == (1200, 0.002)
    assert [document["content"] for document in first["documents"]] == ["[1] Ships daily"]
    assert "thumbs_down" in first["signals"]
    assert (second["output"], second["input_tokens"]) == ("", None)


def test_prompt_is_the_input_only_where_there_is_no_other(watch):
    take(watch, lines({"prompt": "Hi", "completion": "Hello"}, {"question": "Why?", "prompt": "support@7"}))
    found = turns(watch)
    assert [turn["input"] for turn in found] == ["Hi", "Why?"]
    assert found[1]["prompt"] == "support@7"


def test_the_same_file_twice_changes_nothing_and_equal_lines_stay_apart(watch):
    text = lines({"input": "Hi"}, {"input": "Hi"}, {"id": 7, "input": "Bye", "feedback": {"thumbs": 0}})
    take(watch, text)
    once = turns(watch)
    take(watch, text)
    assert len(once) == 3
    assert turns(watch) == once


def test_bad_lines_are_named_and_the_rest_go_in(watch):
    text = lines({"input": "a"}, {"output": "b"}, {"input": "c", "time": "01/02/2026"}, {"input": "d", "cost_usd": -1})
    complaints = take(watch, text + "{broken\n" + lines({"input": "e"}))
    assert [turn["input"] for turn in turns(watch)] == ["a", "e"]
    for line, cause in {2: "--map input", 3: "--dates", 4: "cost_usd", 5: "JSON"}.items():
        assert cause in complaints[line]


@pytest.mark.parametrize(
    "text",
    [
        *("2026-12-01T10:30:00Z", "2026-12-01 12:30:00+02:00", "2026/12/01 10:30", "1.12.2026 10:30"),
        *("Dec 1, 2026 10:30 AM", "1-Dec-26 10:30", "Tue, 01 Dec 2026 10:30:00 GMT", "2026-12-01 12:30 UTC+2"),
        *("46357,4375", 1796121000, 1796121000_000, "1796121000000000000", "20261201103000"),
    ],
)
def test_each_spelling_gives_the_same_time(text):
    assert Times().read(text).isoformat() == "2026-12-01T10:30:00+00:00"


@pytest.mark.parametrize("text", ["12/01/2026", "10:30", "December", "2026-12-01 10:30 CST", "7", "1e999", "soon"])
def test_a_time_is_never_guessed(text):
    with pytest.raises(InputError, match="time: "):
        Times().read(text)


def test_the_order_of_day_and_month_can_be_given():
    assert (Times(day_first=True).read("12/01/2026").month, Times(day_first=False).read("12/01/2026").month) == (1, 12)


def test_feedback_may_come_first_and_a_later_value_replaces_an_earlier_one(watch):
    table = "turn_id,name,value,time\nt1,thumbs,1,2026-12-01T11:00Z\nt1,thumbs,0,2026-12-01T10:00Z\n"
    assert take(watch, table) | take(watch, "trace_id;rating\nt2;4,5") == {}
    take(watch, lines({"id": "t1", "input": "a"}, {"id": "t2", "input": "b"}))
    assert [feedback(turn) for turn in turns(watch)] == [{"thumbs": 1}, {"rating": 4.5}]


def test_rows_of_messages_become_a_conversation(watch):
    table = "chat_id,role,text\nc,user,Hi\nc,assistant,Hello\nc,user,Bye\nd,user,Other\nc,assistant,Late\n"
    assert "sort the rows" in take(watch, table)[6]
    found = [(turn["id"], turn["input"], turn["output"]) for turn in turns(watch)]
    assert found == [("c:1", "Hi", "Hello"), ("c:2", "Bye", None), ("d:1", "Other", None)]


def test_a_conversations_messages_may_use_other_names(watch):
    said = [{"From": "human", "Text": "Hi", "timestamp": "01.12.2026 10:00"}, {"From": "assistant", "Text": "Hello"}]
    complaints = take(watch, lines({"conversation_id": "c", "messages": said}, {"messages": [{"content": "Who?"}]}))
    (turn,) = turns(watch)
    assert (turn["id"], turn["time"], turn["input"], turn["output"]) == ("c:1", "2026-12-01T10:00:00Z", "Hi", "Hello")
    assert complaints == {2: "messages: each needs a role"}


def test_a_long_conversation_keeps_its_system_prompt_and_a_bounded_history(watch):
    messages = [{"role": "system", "content": "Be brief."}]
    for number in range(70):
        messages += [{"role": "user", "content": f"q{number}"}, {"role": "assistant", "content": f"a{number}"}]
    complaints = take(watch, lines({"id": "c", "messages": messages}, {"messages": messages * 80}))
    watch.run()
    history = [message["content"] for message in watch.turn("c:70")["history"]]
    assert (len(history), history[:2], history[-1]) == (99, ["Be brief.", "q20"], "a68")
    assert "10,000" in complaints[2]


def test_the_collectors_file_is_read(watch):
    attributes = {"openinference.span.kind": "AGENT", "input.value": "Hi", "output.value": "Hello"}
    span = {"traceId": "ab" * 16, "spanId": "cd" * 8, "startTimeUnixNano": "1796121000000000000"}
    span["attributes"] = [{"key": key, "value": {"stringValue": value}} for key, value in attributes.items()]
    assert take(watch, lines({"resourceMetrics": []}, {"resourceSpans": [{"scopeSpans": [{"spans": [span]}]}]})) == {}
    assert [(turn["id"], turn["input"], turn["output"]) for turn in turns(watch)] == [("ab" * 16, "Hi", "Hello")]


TRACE = {"id": "t", "timestamp": "2026-12-01T10:00:00Z", "bookmarked": False, "sessionId": "s", "tags": ["billing"]}
TRACE |= {"input": json.dumps([{"role": "user", "content": "Hi"}]), "output": "Hello"}
SCORE = {"id": "1", "trace_id": "t", "name": "thumbs", "value": 0, "data_type": "NUMERIC", "source": "API"}
ROOT = {"id": "o", "trace_id": "t", "type": "SPAN", "start_time": "2026-12-01 10:00:00.000000", "session_id": "s"}
ROOT |= {"parent_observation_id": "", "input": "Hi", "output": "Hello", "tags": ["billing"]}


@pytest.mark.parametrize(
    "text",
    [
        json.dumps([TRACE | {"thumbs": [0], "other": None, "comments": []}]),
        json.dumps({"trace": TRACE, "observations": [], "scores": [SCORE]}, indent=2),
        json.dumps({"data": [TRACE | {"scores": [SCORE]}], "meta": {}}),
        lines(ROOT, SCORE, SCORE | {"id": "turnwatch-1", "name": "grounded"}),
        'id,timestamp,bookmarked,sessionId,tags,input,output,thumbs\n"""t""",2026-12-01T10:00:00Z,false,s,'
        '"[""billing""]","""Hi""",Hello,[0]',
    ],
    ids=["table", "download", "api", "blob storage", "csv"],
)
def test_each_langfuse_export_gives_the_turn(watch, text):
    assert take(watch, text) == {}
    (turn,) = turns(watch)
    assert (turn["id"], turn["input"], turn["output"], turn["session_id"]) == ("t", "Hi", "Hello", "s")
    assert (turn["tags"], feedback(turn)) == (["billing"], {"thumbs": 0})


NAMES = st.sampled_from([*OTHER_NAMES, "content", "ts", "data", "trace", "observations", "bookmarked", "timestamp"])
LEAVES = st.sampled_from([None, True, 0, -1.5, 2**70, "", "user", "[", "{'a': {1}}", "1,234", "9999-12-31T23:59:59Z"])
VALUES = st.recursive(LEAVES, lambda inner: st.lists(inner, max_size=2) | st.dictionaries(NAMES, inner, max_size=3))
STARTS = st.sampled_from([{}, {"input": "a"}, {"messages": [{"role": "user"}]}, {"role": "user", "session_id": "s"}])


@settings(suppress_health_check=list(HealthCheck))
@given(st.lists(st.builds(dict.__or__, STARTS, st.dictionaries(NAMES, VALUES, max_size=3)), max_size=8))
def test_any_record_is_stored_or_refused_with_its_line(watch, records):
    assert set(take(watch, lines({"input": "a"}, *records))) <= set(range(2, len(records) + 2))


def test_the_command_reads_gzip_and_standard_input_and_exits_2_for_a_bad_line(cli, watch):
    (cli.folder / "a.csv.gz").write_bytes(gzip.compress(b"Q,A,Mood\nHi,Hello,fine\n"))
    stdin = lines({"q": "Bye", "a": "Ciao"}) + "oops\n"
    result = cli.run("ingest", "a.csv.gz", "-", "--map", "input=Q", "--map", "output=A", stdin=stdin, code=2)
    assert "-, line 2: not valid JSON" in result.stderr
    assert "columns left out: Mood" in result.stderr
    assert [(turn["input"], turn["output"]) for turn in turns(watch)] == [("Hi", "Hello"), ("Bye", "Ciao")]
