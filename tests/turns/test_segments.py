from datetime import UTC, datetime
from itertools import permutations

import pytest
from genai_prices import Usage as ListedUsage
from genai_prices import calc_price

from judges import Turn
from monitor.config.ingest import TagsConfig
from monitor.core.clock import DAY, MINUTE, iso
from monitor.turns.assembly.costs import cost_usd
from monitor.turns.conventions.usage import Usage
from monitor.turns.prompt_fingerprints import fingerprint_of
from monitor.turns.tag_rules import own_tags
from tests.support.exports import turn_from
from tests.support.traffic import model_span, root_span, span
from tests.support.watch import NOW

RULES = {
    "from_metadata": ["intent", "account.vip"],
    "keywords": {"billing": ["refund", "charge", "оплата", "credit card"], "shipping": ["ship", "достав*"]},
}


@pytest.mark.parametrize(
    ("text", "metadata", "tags"),
    [
        ("Was I REFUNDED?", {}, ["billing"]),
        ("Charging for shipping?", {}, ["billing", "shipping"]),
        ("Проблема з оплатою", {}, ["billing"]),
        ("Когда доставите?", {}, ["shipping"]),
        ("My credit-card", {}, ["billing"]),
        ("A membership for a shipwright", {}, []),
        ("Hi", {"intent": "returns", "account": {"vip": True}}, ["returns", "account.vip:true"]),
    ],
)
def test_tags_come_from_keywords_and_metadata(text, metadata, tags):
    assert own_tags(Turn(input=text, metadata=metadata), TagsConfig(**RULES)) == tags


def test_a_session_keeps_its_last_tag_in_any_order_of_arrival(open_watch, database_url):
    watch = open_watch(database_url=database_url, ingest={"tags": RULES})
    said = ["A refund, please", "Yes", "When does it ship?", "Thanks"]
    orders = list(permutations(range(4)))
    for step in range(4):
        turns = [(session, order[step]) for session, order in enumerate(orders)]
        place = [{"id": f"{s}:{i}", "session_id": f"s{s}", "time": iso(NOW - (9 - i) * MINUTE)} for s, i in turns]
        watch.ingest([at | {"input": said[i]} for at, (_, i) in zip(place, turns, strict=True)])
    watch.ingest({"id": "next-week", "session_id": "s0", "time": iso(NOW + 7 * DAY), "input": "Hi"})
    tags = {turn["id"]: turn["tags"] for turn in watch.items("turns")}
    expected = [["billing"], ["billing"], ["shipping"], ["shipping"]]
    assert tags == {f"{s}:{i}": expected[i] for s in range(len(orders)) for i in range(4)} | {"next-week": []}


def prompted(system, **fields):
    return {"input": "Hi", "history": [{"role": "system", "content": system}]} | fields


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("Be brief. Today is Monday, 2026-12-01 10:15.", "Be brief. Today is Friday, 2027-01-15 9:00.", True),
        ("Сьогодні 1 грудня 2026. Help <PERSON_3fa9>.", "Сьогодні 15 січня 2027. Help <PERSON_77b0>.", True),
        ("Be brief.\n## Context\nIt ships.", "Be brief.\n## Context\nIt costs little.", True),
        ("Be brief. Orders ship within two days.", "Be brief.", True),
        ("Refunds take 30 days.", "Refunds take 14 days.", False),
        ("Be brief.", "Be thorough.", False),
    ],
)
def test_a_fingerprint_ignores_what_is_filled_in(one, other, same):
    turns = (Turn(**prompted(text, documents=[{"content": "Orders ship within two days."}])) for text in (one, other))
    assert (len(set(map(fingerprint_of, turns))) == 1) is same


def test_only_a_prompt_that_recurs_is_named(watch_on_each):
    for session in "aabc":
        assert not any(turn["prompt"] for turn in watch_on_each.items("turns"))
        watch_on_each.ingest(prompted("Be brief.", session_id=session))
    watch_on_each.ingest([prompted("Be brief."), prompted("Only once."), prompted("Be brief.", prompt="support@7")])
    *brief, once, named = (turn["prompt"] for turn in watch_on_each.items("turns"))
    assert (brief, once, named) == ([fingerprint_of(Turn(**prompted("Be brief.")))] * 5, None, "support@7")


def test_the_clients_prompt_name_and_cost_win(watch):
    named = {"type": "generation", "prompt.name": "support", "prompt.version": 7, "model.name": "gpt-4o"}
    named |= {"usage_details": '{"input": 1000}', "cost_details": '{"input": 0.25, "output": 0.5}', "input": "Hi"}
    turn = turn_from(watch, span(1, 1, {f"langfuse.observation.{key}": value for key, value in named.items()}))
    assert (turn["prompt"], turn["cost_usd"]) == ("support@7", 0.75)


@pytest.mark.parametrize("model", ["gpt-4o-mini-2024-07-18", "claude-sonnet-4-5", "gemini-2.5-pro", "deepseek-chat"])
@pytest.mark.parametrize("asked", [1000, 300_000])
def test_costs_agree_with_the_price_lists_own_arithmetic(model, asked):
    time = datetime(2026, 12, 1, 20, tzinfo=UTC)
    usage = ListedUsage(input_tokens=asked, output_tokens=50, cache_read_tokens=300, cache_write_tokens=200)
    listed = calc_price(usage, model, genai_request_timestamp=time).total_price
    assert cost_usd(Usage(asked, 50, 300, 200), model, None, time) == pytest.approx(float(listed))


def test_one_unknown_model_makes_the_cost_unknown(watch):
    local = span(1, 3, {"gen_ai.request.model": "our-own-7b", "gen_ai.usage.input_tokens": 5}, parent=1)
    assert turn_from(watch, root_span(1, "Hi", "Hello"), model_span(1, 2, "Hi"))["cost_usd"] > 0
    assert turn_from(watch, local)["cost_usd"] is None


def test_a_change_is_recorded_scrubbed_and_once(watch_on_each):
    for _ in range(2):
        watch_on_each.post("changes", {"name": "index by olena.k@example.com", "time": iso(NOW - DAY)})
    watch_on_each.post("changes", {"name": "new reranker", "project": "shop"})
    (change,) = watch_on_each.items("changes", project="other")
    assert change["name"].startswith("index by <EMAIL") and change["time"] == iso(NOW - DAY)
    assert [change["name"] for change in watch_on_each.items("changes", since="1h")] == ["new reranker"]
    assert watch_on_each.http.post("/api/v1/changes", json={"name": " "}).status_code == 400
