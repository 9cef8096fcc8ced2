import random

import pytest

from monitor.core.clock import SECOND, iso
from monitor.store import turn_lists
from tests.support.watch import NOW

UP, DOWN = {"name": "thumbs", "value": 1}, {"name": "thumbs", "value": 0}
TEXTS = {
    "en": "Both deliveries were late, and I don't know why",
    "ru": "Ещё раз: где мои заказы? Всё оплачено",
    "uk": "Де моя посилка? Надішліть рахунки, п’ять штук",
}


def ids(watch, **query):
    return [turn["id"] for turn in watch.items("turns", **query)]


def test_search_finds_other_forms_of_a_word_in_three_languages(watch_on_each):
    watch_on_each.ingest([{"id": id_, "input": text, "output": "Order W12345"} for id_, text in TEXTS.items()])
    found = {
        "DELIVERY": ["en"],
        "late dont": ["en"],
        "заказов": ["ru"],
        "еще все": ["ru"],
        "посилці": ["uk"],
        "посилкою": ["uk"],
        "рахунків п'ять": ["uk"],
        "w12345": ["en", "ru", "uk"],
        "w123": [],
        "la": [],
        "late посилка": [],
        '"late" OR* NEAR(': [],
        "late:* & !": ["en"],
    }
    assert {query: ids(watch_on_each, search=query) for query in found} == found


@pytest.mark.parametrize(
    ("query", "cause"), [({"verdict": "failed"}, "Did you mean 'fail'"), ({"search": "?!"}, "punctuation")]
)
def test_a_filter_that_cannot_match_says_why(watch, query, cause):
    response = watch.http.get("/api/v1/turns", params=query)
    assert (response.status_code, cause in response.json()["detail"]) == (400, True)


def test_a_user_stored_as_a_pseudonym_is_found_by_either_name(watch):
    watch.ingest([{"id": "a", "input": "Hi", "user_id": "ann@example.com", "session_id": "ann@example.com/1"}])
    watch.ingest([{"id": "b", "input": "Hi", "user_id": "u7"}])
    stored = watch.turn("a")["user_id"]
    assert "ann" not in stored
    assert ids(watch, user="ann@example.com") == ids(watch, user=stored) == ["a"]
    assert (ids(watch, session="ann@example.com/1"), ids(watch, user="u7")) == (["a"], ["b"])


def test_every_plan_pages_through_exactly_the_matching_turns(watch_on_each, monkeypatch):
    pick = random.Random(1)
    turns = [
        {
            "id": f"t{i}",
            "time": iso(NOW - pick.randrange(1, 30) * SECOND),
            "environment": pick.choice(["production", "staging"]),
            "session_id": f"s{i}",
            "user_id": f"u{i % 3}",
            "input": pick.choice(["parcel", "invoice", "lamp"]),
            "output": pick.choice(["Yes", "Yes", ""]),
            "tags": [pick.choice("ab")],
            "release": pick.choice(["v1", "v2", "v2"]),
            "latency_ms": pick.choice([10, 900]),
            "feedback": pick.choice([[], [DOWN], [UP]]),
        }
        for i in range(90)
    ]
    watch_on_each.ingest(turns)
    filters = [
        ({"search": "parcels"}, lambda t: t["input"] == "parcel"),
        ({"judge": "answered", "verdict": "fail"}, lambda t: not t["output"]),
        ({"signal": "thumbs_down"}, lambda t: DOWN in t["feedback"]),
        ({"outcome": "thumbs_up"}, lambda t: UP in t["feedback"]),
        ({"tag": "a"}, lambda t: t["tags"] == ["a"]),
        ({"release": "v1"}, lambda t: t["release"] == "v1"),
        ({"environment": "staging"}, lambda t: t["environment"] == "staging"),
        ({"min_latency_ms": 900}, lambda t: t["latency_ms"] == 900),
        ({"user": "u1"}, lambda t: t["user_id"] == "u1"),
    ]
    in_order = ids(watch_on_each)
    monkeypatch.setattr(turn_lists, "NEAREST_PER_ROW", 1)
    for chosen in [*([one] for one in filters), *(pick.sample(filters, 2) for _ in range(16))]:
        monkeypatch.setattr(turn_lists, "MOST_TO_SORT", pick.choice([5, 1000, 1000]))
        query = {name: value for given, _ in chosen for name, value in given.items()}
        expected = {turn["id"] for turn in turns if all(holds(turn) for _, holds in chosen)}
        assert ids(watch_on_each, limit=7, **query) == [id_ for id_ in in_order if id_ in expected], query
