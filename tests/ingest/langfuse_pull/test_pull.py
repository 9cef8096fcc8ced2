import base64
from datetime import datetime
from urllib.parse import parse_qs, urlsplit

import pytest
from hypothesis import given
from hypothesis import strategies as st

from monitor.core.clock import DAY, HOUR, MINUTE, iso, micros
from monitor.diagnostics.doctor.langfuse import examine
from monitor.ingest.langfuse_pull.job import pull_status
from monitor.ingest.langfuse_pull.windows import Position, after_page, with_next_window
from tests.support.servers import Recorder
from tests.support.watch import NOW

CURRENT = {"v2/observations": "observations", "v3/scores": "scores"}
VERSION_3 = {"traces": "traces", "observations": "observations", "v2/scores": "scores"}
ROWS_A_PAGE = 2


class Langfuse(Recorder):
    """A stand-in with Langfuse's read routes. `interrupt(path, query)` may answer in its place."""

    def __init__(self, routes):
        super().__init__()
        self.routes, self.rows = routes, {"traces": {}, "observations": {}, "scores": {}}
        self.interrupt = lambda path, query: None

    def settings(self, **pull):
        return {"base_url": self.url, "public_key": "pk", "secret_key": "sk", "pull": pull or True}

    def add_trace(self, id_, time, output="Hello", environment="production", updated=None):
        row = {"projectId": "p1", "environment": environment, "updatedAt": iso(updated or time), "input": "Hi"}
        row |= {"output": output}
        identity = {"sessionId": "s1", "tags": ["billing"]}
        self.rows["traces"][id_] = row | identity | {"id": id_, "timestamp": iso(time)}
        row |= {"id": "root", "traceId": id_, "type": "SPAN", "startTime": iso(time), "endTime": iso(time + 1000)}
        self.rows["observations"][id_] = row | (identity if self.routes is CURRENT else {})

    def add_score(self, id_, trace, name, time):
        row = {"id": id_, "projectId": "p1", "name": name, "value": 0, "dataType": "NUMERIC", "source": "API"}
        row |= {"environment": "default"} | dict.fromkeys(("timestamp", "createdAt", "updatedAt"), iso(time))
        subject = {"subject": {"kind": "trace", "id": trace}} if self.routes is CURRENT else {"traceId": trace}
        self.rows["scores"][id_] = row | subject

    def answer(self, request):
        url = urlsplit(request.path)
        path, query = url.path.removeprefix("/api/public/"), {k: v[0] for k, v in parse_qs(url.query).items()}
        if request.headers.get("authorization") != "Basic " + base64.b64encode(b"pk:sk").decode():
            return 401, {"message": "Invalid credentials"}, {}
        if answer := self.interrupt(path, query):
            return answer
        if path == "projects":
            return 200, {"data": [{"id": "p1", "name": "shop"}]}, {}
        if path not in self.routes:
            return 404, {"message": "Not found"}, {}
        field, name = ("startTime", "StartTime") if "observations" in path else ("timestamp", "Timestamp")
        start, end = (_time(query[side + name]) for side in ("from", "to"))
        rows = [row for row in self.rows[self.routes[path]].values() if start <= _time(row[field]) < end]
        pages = [rows[at : at + ROWS_A_PAGE] for at in range(0, len(rows), ROWS_A_PAGE)]
        if self.routes is VERSION_3:
            data = pages[int(query["page"]) - 1] if pages else []
            return 200, {"data": data, "meta": {"totalPages": len(pages)}}, {}
        pages, at = [[], *pages], int(query.get("cursor", 0))  # The first page is empty, as it may be.
        meta = {"limit": int(query["limit"])} | ({"cursor": str(at + 1)} if at + 1 < len(pages) else {})
        return 200, {"data": pages[at], "meta": meta}, {}


def _time(text):
    return micros(datetime.fromisoformat(text))


@pytest.fixture(params=[CURRENT, VERSION_3], ids=["current", "version 3"])
def langfuse(request):
    with Langfuse(request.param) as server:
        yield server


def pulled(watch, minutes_later=0):
    watch.now += minutes_later * MINUTE
    watch.run()
    return {turn["id"]: turn for turn in watch.items("turns")}


def test_history_comes_in_with_links_and_feedback_but_not_our_own_scores(langfuse, open_watch):
    for number in range(5):
        langfuse.add_trace(f"t{number}", NOW - 3 * DAY + number)
    langfuse.add_trace("before", NOW - 40 * DAY)
    langfuse.add_trace("their judge", NOW - HOUR, environment="langfuse-llm-as-a-judge")
    langfuse.add_score("s1", "t0", "thumbs", NOW - HOUR)
    langfuse.add_score("turnwatch-1", "t0", "grounded", NOW - HOUR)
    watch = open_watch(langfuse=langfuse.settings(since="2026-11-01"))
    turns = pulled(watch)
    assert list(turns) == ["t0", "t1", "t2", "t3", "t4"]
    first = turns["t0"]
    assert (first["input"], first["output"], first["session_id"], first["tags"]) == ("Hi", "Hello", "s1", ["billing"])
    assert first["source_url"] == f"{langfuse.url}/project/p1/traces/t0"
    assert [given["name"] for given in first["feedback"]] == ["thumbs"]
    assert pull_status(watch.monitor) == {"pulled_until": iso(NOW), "detail": None}
    assert [finding.level for finding in examine(watch.monitor)] == ["ok", "ok"]


def test_late_and_changed_rows_are_caught_after_a_restart_and_none_is_counted_twice(langfuse, open_watch):
    langfuse.add_trace("early", NOW - MINUTE, output="Draft")
    langfuse.add_trace("same", NOW - MINUTE)
    pulled(open_watch(langfuse=langfuse.settings()))
    langfuse.add_trace("late", NOW - 10 * MINUTE)
    langfuse.add_trace("early", NOW - MINUTE, output="Final", updated=NOW + MINUTE)
    langfuse.add_trace("read long ago", NOW - 5 * HOUR)
    watch = open_watch(langfuse=langfuse.settings())
    turns = pulled(watch, minutes_later=21)
    assert {id_: turn["output"] for id_, turn in turns.items()} == {"late": "Hello", "early": "Final", "same": "Hello"}
    spans = watch.status()["spans"]
    assert (pulled(watch, minutes_later=1), watch.status()["spans"]) == (turns, spans)


def test_a_rate_limit_is_obeyed_and_the_pull_goes_on_from_its_page(langfuse, open_watch):
    for number in range(5):
        langfuse.add_trace(f"t{number}", NOW - HOUR)
    limit = (429, {}, {"Retry-After": 120})
    langfuse.interrupt = lambda path, query: query.get("cursor", query.get("page")) == "2" and limit
    watch = open_watch(langfuse=langfuse.settings())
    assert len(pulled(watch)) == 2
    assert "rate limit" in watch.problems()["langfuse_rate_limited"]["detail"]
    langfuse.interrupt, refused = lambda path, query: None, langfuse.requests[-1].path
    langfuse.requests.clear()
    assert (len(pulled(watch, minutes_later=1)), langfuse.requests) == (2, [])
    assert len(pulled(watch, minutes_later=2)) == 5
    assert langfuse.requests[0].path == refused


def test_pages_shrink_until_the_server_takes_them(langfuse, open_watch):
    langfuse.add_trace("t", NOW - HOUR)
    langfuse.interrupt = lambda path, query: int(query.get("limit", 0)) > 40 and (413, {}, {})
    assert list(pulled(open_watch(langfuse=langfuse.settings()))) == ["t"]


def test_filters_choose_environments_and_scores(langfuse, open_watch):
    langfuse.add_trace("live", NOW - HOUR)
    langfuse.add_trace("test", NOW - HOUR, environment="staging")
    langfuse.add_score("s1", "live", "thumbs", NOW - HOUR)
    langfuse.add_score("s2", "live", "toxicity", NOW - HOUR)
    settings = langfuse.settings(environments="production", scores=["thumbs"], project="shop")
    (turn,) = pulled(open_watch(langfuse=settings)).values()
    assert (turn["id"], turn["project"], [given["name"] for given in turn["feedback"]]) == ("live", "shop", ["thumbs"])


def test_a_server_that_is_upgraded_is_followed(open_watch):
    with Langfuse(VERSION_3) as langfuse:
        watch = open_watch(langfuse=langfuse.settings())
        pulled(watch)
        langfuse.routes = CURRENT
        langfuse.add_trace("t", NOW)
        pulled(watch, minutes_later=1)
        assert list(pulled(watch, minutes_later=1)) == ["t"]


@pytest.mark.parametrize(
    ("answer", "cause"), [((401, {}, {}), "secret_key"), ((200, "<html>", {}), "base_url"), ((503, {}, {}), "503")]
)
def test_a_fault_is_shown_by_the_status_and_the_doctor(open_watch, answer, cause):
    with Langfuse(CURRENT) as langfuse:
        langfuse.interrupt = lambda path, query: answer
        watch = open_watch(langfuse=langfuse.settings())
        watch.run()
        assert cause in watch.problems()["langfuse_pull_failed"]["detail"]
        assert [(finding.level, cause in finding.message) for finding in examine(watch.monitor)] == [("problem", True)]


@given(st.lists(st.integers(1, 45), max_size=40), st.integers(0, 300), st.integers(0, 20))
def test_any_row_that_appears_within_the_overlap_is_read(gaps, start, delay):
    position, now, was_read = Position(0, 0, 0, page_size=1), 0, False
    for gap in [*gaps, 400]:
        now += gap * MINUTE
        position = with_next_window(position, now, overlap=20 * MINUTE)
        was_read |= position.window[0] <= start * MINUTE < position.window[1] and now >= (start + delay) * MINUTE
        position = after_page(position, None, was_empty=False)
    assert was_read
