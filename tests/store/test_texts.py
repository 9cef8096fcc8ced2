from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from monitor.store import texts

TEXT = st.text(st.characters(codec="utf-8", min_codepoint=1), max_size=150) | st.just('"\\u0000"')
VALUES = st.recursive(
    TEXT | st.integers(-9, 9) | st.none(), lambda inner: st.lists(inner) | st.dictionaries(TEXT, inner)
)


@settings(suppress_health_check=list(HealthCheck))
@given(VALUES)
def test_any_value_reads_back_as_packed(watch_on_each, value):
    with watch_on_each.monitor.store.write() as db:
        assert texts.unpack(db, texts.pack(db, [(1, [value, "long " * 30])])) == [[value, "long " * 30]]
