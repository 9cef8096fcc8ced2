import pytest
from pydantic import ValidationError

from monitor.config import Config
from monitor.core.clock import DAY, MINUTE, iso
from tests.support.watch import NOW

TURNS = [
    {"id": "a", "tags": ["x", "y"], "release": "v1", "metadata": {"plan": "free", "beta": True}},
    {"id": "b", "tags": ["x"], "release": "v2", "metadata": {"plan": "pro", "org": {"seats": 5}}, "output": ""},
    {"id": "c", "tags": ["y"], "release": "v3", "metadata": {"plan": "team"}, "environment": "staging"},
    {"id": "d", "environment": "test"},
]
WORDS = {"a": "invoice", "b": "refund", "c": "lamp", "d": "parcel"}
LISTED = {"metadata": ["plan", "beta", "org.seats"]}


def fill(watch):
    watch.ingest([{"input": WORDS[turn["id"]], "output": "Yes"} | turn for turn in TURNS])
    return watch


def ids(watch, query):
    return "".join(sorted(turn["id"] for turn in watch.http.get(f"/api/v1/turns?{query}").json()["items"]))


def test_listed_metadata_keys_and_repeated_filters(open_watch, database_url):
    watch = fill(open_watch(database_url=database_url, segments=LISTED))
    expected = {
        "metadata.plan=free": "a",
        "metadata.plan=free&metadata.plan=team": "ac",
        "metadata.beta=true": "a",
        "metadata.org.seats=5": "b",
        "tag=x&tag=y": "a",
        "release=v1&release=v2": "ab",
        "search=invoice&search=parcel": "ad",
        "judge=answered&verdict=fail&verdict=pass": "abcd",
        "environment=staging&environment=test": "cd",
    }
    assert {query: ids(watch, query) for query in expected} == expected
    assert watch.rate("answered", by="metadata.org.seats")["segment"] == {"metadata.org.seats": "5"}
    page = watch.http.get("/turns?release=v1&release=v2&metadata.plan=pro").text
    assert "refund" in page
    assert "invoice" not in page
    assert "release=v1&amp;release=v2" in page


@pytest.mark.parametrize("path", ["turns?metadata.plan=free", "report?by=metadata.plan"])
def test_a_key_that_is_not_listed_is_an_error(watch, path):
    response = watch.http.get(f"/api/v1/{path}")
    assert (response.status_code, "segments.metadata" in response.json()["detail"]) == (400, True)


def test_a_channel_cannot_be_routed_by_a_key_that_is_not_listed():
    channel = {"webhook": "http://127.0.0.1/", "segments": {"metadata.plan": ["pro"]}}
    with pytest.raises(ValidationError, match=r"segments\.metadata"):
        Config.model_validate({"alerts": {"channels": [channel]}})


def test_a_key_that_is_listed_later_covers_the_stored_turns(open_watch):
    fill(open_watch()).close()
    watch = open_watch(segments=LISTED)
    watch.now += 5 * MINUTE
    watch.run()
    assert ids(watch, "metadata.plan=pro") == "b"
    assert watch.rate("answered", by="metadata.beta")["n"] == 1


def test_the_newest_values_keep_their_own_segments(watch):
    def turn(number, time, **fields):
        return {"id": f"t{number}", "time": iso(time), "input": "Hi", "output": "Yes", **fields}

    old = [turn(i, NOW - 3 * DAY + i * MINUTE, release=f"v{i}", tags=[f"tag{i}"]) for i in range(60)]
    watch.ingest([*old, turn(60, NOW - MINUTE, tags=["new"])])
    assert (ids(watch, "release=v59"), ids(watch, "tag=new")) == ("t59", "t60")
    assert len(watch.items("turns", tag="other")) == 10
