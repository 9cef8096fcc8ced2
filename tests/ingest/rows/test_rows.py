import csv
import gzip
import io
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from monitor.core.errors import InputError
from monitor.ingest.rows import Columns, read_rows

COLUMNS = Columns({"input": ["question"], "output": ["answer"]})
RECORDS = [{"input": "Де, власне; посилка?", "output": 'It is "late".\nSorry'}, {"input": "Hi", "output": "Hello"}]
LINES = "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in RECORDS)
TABLE = 'Question;Answer\r\n"Де, власне; посилка?";"It is ""late"".\nSorry"\r\nHi;Hello\r\n'


def rows(data, **options):
    return list(read_rows(io.BytesIO(data.encode() if isinstance(data, str) else data), COLUMNS, **options))


def records(data, **options):
    return [row.error or COLUMNS.pick(row.record) for row in rows(data, **options)]


@pytest.mark.parametrize(
    "data",
    [
        LINES,
        "\ufeff\n" + LINES.replace("\n", "\r\n\r\n"),
        gzip.compress(LINES.encode(), mtime=0),
        json.dumps(RECORDS),
        json.dumps(RECORDS, indent=2),
        "".join(json.dumps(record, indent=2) for record in RECORDS),
        TABLE,
        TABLE.encode("utf-16"),
        "sep=;\r\nChats, December;\r\n;\r\n" + TABLE + ";\r\n",
        'ANSWER \t question\tOther\t\n"It is ""late"".\nSorry"\tДе, власне; посилка?\t1\t\nHello\tHi',
    ],
)
def test_every_way_of_saving_gives_the_same_records(data):
    assert records(data) == RECORDS


def test_another_encoding_is_named_and_never_guessed():
    assert "--encoding" in records(TABLE.encode("cp1251"))[0]
    assert records(TABLE.encode("cp1251"), encoding="cp1251") == RECORDS


@pytest.mark.parametrize(
    ("data", "bad_lines"),
    [
        ('oops\n{"input": "a"}\n\n[1]\n{"input": \n{"input": "b"}', [1, 4, 5]),
        ('input,output\n"a\nb",c\n1,2,3\n"x"y,z\nd,e', [4, 5]),
        ('[\n{"input": "a"},\n7,\n{"input": "b"}]', [3]),
    ],
)
def test_a_bad_record_has_its_line_and_spoils_no_other(data, bad_lines):
    found = rows(data)
    assert [row.line for row in found if row.error] == bad_lines
    assert sum(not row.error for row in found) == 2


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (gzip.compress(LINES.encode(), mtime=0)[:-9], "cut short"),
        ('[{"input": "a"},\n{"input": oops},\n{"input": "b"}]', "line 2: not valid JSON"),
        ('[{"input": "a"}', "cut short"),
        ('[{"a":' + "[" * 100_000, "nested"),
        (b"PK\x03\x04....", "save it as CSV"),
        ("one,two\n1,2", "header row"),
        ("input,Input\n1,2", "two columns"),
    ],
    ids=lambda value: value[:12],
)
def test_a_file_that_cannot_be_read_names_the_cause(data, cause):
    with pytest.raises(InputError, match=cause):
        rows(data)


@pytest.mark.parametrize("indent", [None, 1])
def test_an_array_longer_than_the_buffer_is_read_whole(indent):
    many = [{"input": "x" * (number % 977), "output": [True, -1.5e-3]} for number in range(2000)]
    assert records(json.dumps(many, indent=indent)) == many


def test_a_mapping_beats_the_usual_names_and_follows_paths():
    columns = Columns({"input": ["question"], "output": []}, {"input": "Request.parts.-1", "output": "question"})
    assert columns.pick({"request": {"parts": ["a", "b"]}, "question": "c"}) == {"input": "b", "output": "c"}


CELL = st.text(st.characters(codec="utf-8", exclude_characters="\0")).map(lambda text: f"<{text}>")


@given(st.lists(st.tuples(CELL, CELL), max_size=5), st.sampled_from(",;\t|"))
def test_any_written_table_reads_back(cells, separator):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows([("input", "output"), *cells])
    assert records(text.getvalue(), name="a.csv") == [{"input": a, "output": b} for a, b in cells]


@given(st.lists(st.sampled_from([*b'[]{}",:\n\r\t;\0\xff\x1f\x8b1 ', *b"input"])).map(bytes), st.booleans())
def test_any_bytes_give_rows_or_a_clear_error(data, with_header):
    try:
        assert all(row.line >= 1 for row in rows(b"input,output\n" * with_header + data))
    except InputError as error:
        assert str(error)
