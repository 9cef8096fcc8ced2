import orjson
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from sqlalchemy import select

from monitor.store import texts
from monitor.store.compression import decompress

TEXT = st.text(st.characters(codec="utf-8", min_codepoint=1), max_size=150) | st.just('"\\u0000"')
VALUES = st.recursive(
    TEXT | st.integers(-9, 9) | st.none(), lambda inner: st.lists(inner) | st.dictionaries(TEXT, inner)
)


@settings(suppress_health_check=list(HealthCheck))
@given(VALUES)
def test_any_value_reads_back_as_packed(watch_on_each, value):
    with watch_on_each.monitor.store.write() as db:
        assert list(texts.unpack(db, texts.pack(db, [(1, [value, "long " * 30])]))) == [[value, "long " * 30]]


def stored_lines(db):
    return [line for body in db.scalars(select(texts.texts.c.body)) for line in decompress(body).split(b"\n") if line]


def message(number):
    return f"a message that is long enough to share, number {number}"


def test_a_string_is_stored_once_in_each_scope(watch_on_each):
    history = [message(number) for number in range(3 * texts.LINES_IN_A_BLOCK)]
    with watch_on_each.monitor.store.write() as db:
        values = [(1, history[:2]), (1, history), (2, history[:5]), (1, history[::-1])]
        packed = texts.pack(db, values[:1]) + texts.pack(db, values[1:3]) + texts.pack(db, values[3:])
        assert list(texts.unpack(db, packed)) == [value for _, value in values]
        assert len(stored_lines(db)) == len(history) + 5


def test_a_string_is_stored_again_only_when_its_block_is_old(watch_on_each):
    with watch_on_each.monitor.store.write() as db:
        values = [[message("prompt"), message(number)] for number in range(texts.BLOCKS_SEARCHED + 5)]
        packed = [texts.pack(db, [(1, value)])[0] for value in values]
        assert list(texts.unpack(db, packed)) == values
        assert len(stored_lines(db)) == len(values) + 2


def test_unused_strings_leave_a_block_that_others_still_need(watch_on_each):
    first, second, other = [message(1), message(2)], [message(2), message(3)], [message(1)]
    with watch_on_each.monitor.store.write() as db:
        _, kept, elsewhere = texts.pack(db, [(1, first), (1, second), (2, other)])
        texts.keep_only(db, [1], [kept])
        assert sorted(stored_lines(db)) == [orjson.dumps(message(number)) for number in (1, 2, 3)]
        assert list(texts.unpack(db, [kept, elsewhere, *texts.pack(db, [(1, first)])])) == [second, other, first]
        texts.keep_only(db, [1, 2], [])
        assert stored_lines(db) == []
        assert db.execute(select(texts.text_keys)).all() == []
