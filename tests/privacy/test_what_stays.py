"""The scrubber leaves what is not personal."""

import json
import re

import pytest

from tests.support.stored import stored_text
from tests.support.traffic import otlp, root_span, span, trace_id

CHOSEN = {"environment": "charlotte", "release": "1.4.2.8", "prompt": "Emily Watson@3", "model": "james_lee_7"}


def test_names_that_the_team_chose_are_stored_as_they_are(watch):
    record = CHOSEN | {"project": "simpson", "input": "Hi", "tool_calls": [{"name": "ask_anna_smith"}]}
    watch.ingest(record | {"id": "t"})
    turn = watch.turn("t")
    assert {name: turn[name] for name in (*CHOSEN, "project")} == CHOSEN | {"project": "simpson"}
    assert turn["tool_calls"][0]["name"] == "ask_anna_smith"
    assert watch.post("changes", {"name": "Deploy", "project": "simpson"})["project"] == "simpson"


def test_so_are_they_in_spans(watch):
    call = {"openinference.span.kind": "LLM", "llm.model_name": "james_lee_7", "gen_ai.prompt.name": "olivia"}
    steps = [span(1, 2, call, parent=1), span(1, 3, {"openinference.span.kind": "TOOL"}, parent=1, name="sophie")]
    resource = {"service.version": "1.4.2.8", "deployment.environment.name": "emily"}
    watch.send_otlp(otlp(root_span(1, "Hi", "Hello"), *steps, resource=resource))
    watch.run()
    turn = watch.turn(trace_id(1))
    assert [turn[name] for name in CHOSEN] == ["emily", "1.4.2.8", "olivia", "james_lee_7"]
    assert turn["tool_calls"][0]["name"] == "sophie"


@pytest.mark.parametrize("sure", ["ann@example.com", "4111 1111 1111 1111", "sk-proj-Ab3dEf6hIj9kLm2nOp5qRs8t"])
def test_they_still_lose_a_sure_identifier(watch, sure):
    watch.ingest(dict.fromkeys((*CHOSEN, "project"), sure) | {"input": "Hi", "tool_calls": [{"name": sure}]})
    assert sure not in stored_text(watch)


def test_a_reviewers_own_name_is_shown_as_it_is(watch):
    watch.ingest({"id": "t", "input": "Hi", "output": "Hello"})
    watch.post("labels", {"turn_id": "t", "label": "fail", "by": "Olena Koval", "note": "Ask Priya Raman"})
    (label,) = watch.items("labels")
    assert (label["by"].startswith("Olena Koval"), "Raman" in label["note"]) == (True, False)


def test_tags_metadata_and_prose_under_such_a_name_are_scrubbed_whole(watch):
    metadata = {"model": "Olena Koval", "version": "84.12.201.7", "arm": "Charlie"}
    prompt = "You are helping our customer Bartholomew Fitzgerald today"
    watch.ingest({"input": "Hi", "tags": ["Olena Koval"], "metadata": metadata, "prompt": prompt})
    assert not [word for word in ("Koval", "84.12", "Charlie", "Fitzgerald") if word in stored_text(watch)]


def test_a_dimensions_value_can_be_allowed_by_itself_or_by_its_key(open_watch):
    record = {"input": "My name is Charlie", "metadata": {"arm": "Charlie", "owner": "Olena Koval"}}
    by_value, by_key = (
        open_watch(privacy={"allow": ["Charlie"]}),
        open_watch(privacy={"allow_fields": ["metadata.arm"]}),
    )
    for id_, watch in (("a", by_value), ("b", by_key)):
        watch.ingest(record | {"id": id_})
        assert watch.turn(id_)["metadata"]["arm"] == "Charlie"
        assert watch.turn(id_)["metadata"]["owner"].startswith("<PERSON")
    assert "Charlie" not in by_key.turn("b")["input"]


@pytest.mark.parametrize(
    "text",
    [
        "RuntimeError('x')",
        "raise ValueError('y')",
        "then HttpClient calls getUserName",
        "The parcel left Charlotte and is now in Madison.",
        "Посылка уже во Владимире",
        "Your stay is 12 June to 2–5 March, booked on Expedia",
        "see you June 5",
        "yes omega",
        "У комода Хемнес заїдають шухляди",
        "Приложение Зорбик не открывается",
        "чем горутина отличается от треда",
        "Чому Селері губить таски після рестарту?",
        "i canot find my recipt",
        "max_price_100 and text-embedding-ada-002 and june_sale_2024",
        "use @property and npm i @types/node",
        "the username is wrong",
        "log in to my account, the code was 7392018",
        "the ids are 1001, 1002, 1003, 1004",
        "we are on Android 14 since Monday 5",
        "send it to Boston 3 days from now",
        "I ordered 2 Large Pizzas, Extra Cheese, ON 12 May",
        "take exit 4 street parking is free",
        "I'd like to upgrade to Zorblax 3",
    ],
)
def test_code_towns_typos_and_plain_numbers_stay(scrubber, text):
    assert scrubber.text(text) == text


@pytest.mark.parametrize("encode", [lambda value: value, json.dumps, repr], ids=["value", "json", "python"])
@pytest.mark.parametrize(
    "result",
    [{"sku": "L-20", "name": "Aurora", "price": 40}, {"products": [{"name": "Aurora"}]}, {"product_name": "Aurora"}],
)
def test_a_products_name_stays_and_does_not_spread(scrubber, encode, result):
    values = [encode(result), "Is the Aurora lamp in stock?"]
    assert [scrubbed.value for scrubbed in scrubber.together(values)] == values


@pytest.mark.parametrize(
    "result",
    [
        {"name": "Olena Koval", "price": 40},
        {"name": "Olena", "email": "", "price": 4},
        {"items": [{"name": "Olena"}]},
        {"products": ["lamp"], "name": "Olena"},
        {"tools": [], "name": "Olena"},
    ],
)
def test_a_person_beside_a_price_still_goes(scrubber, result):
    assert "Olena" not in str(scrubber.value(result)) + scrubber.text(json.dumps(result))


@pytest.mark.parametrize(
    ("sentence", "value", "type_"),
    [
        ("请发送到{}谢谢", "ann@example.com", "EMAIL"),
        ("メールは{}です", "ann@example.com", "EMAIL"),
        ("我的电话是{}请回电", "+44 20 7946 0958", "PHONE"),
        ("请寄到{}谢谢", "221 Baker Street", "ADDRESS"),
        ("my card is {}", "2223 0011 2233 4456", "CREDIT_CARD"),
        ("charge it at {} today", "4111 1111 1111 1111", "CREDIT_CARD"),
        ("Deliver to {}. Please ring twice", "Hauptstraße 5, 10115 Berlin", "ADDRESS"),
        ("{}, Order 55512 is late", "12 Main Street", "ADDRESS"),
    ],
)
def test_the_words_around_a_value_stay(scrubber, sentence, value, type_):
    assert re.fullmatch(re.escape(sentence).replace(r"\{\}", f"<{type_}_....>"), scrubber.text(sentence.format(value)))
