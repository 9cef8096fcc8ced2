"""The scrubber finds handles, odd groupings, other Unicode forms, and other countries' addresses."""

import json
import re
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.stored import stored_text

PLACEHOLDER = re.compile(r"<[A-Z_]+_[0-9a-f]{4}>")


def assert_replaced(scrubber, sentence, value, type_):
    assert re.fullmatch(re.escape(sentence).replace(r"\{\}", f"<{type_}_....>"), scrubber.text(sentence.format(value)))


@pytest.mark.parametrize("handle", ["mei_brown_7075", "james_lee_6136", "olena.koval92", "jkowalski84", "priya1990"])
def test_a_handle_goes_whole_and_alike_from_prose_fields_and_labels(scrubber, handle):
    values = [f"It is {handle}.", {"user_id": handle}, json.dumps({"id": handle}), {"tags": [handle]}, "I am Mei"]
    scrubbed = [str(result.value) for result in scrubber.together(values)][:-1]
    (placeholder,) = {found for text in scrubbed for found in PLACEHOLDER.findall(text)}
    assert [text.replace(placeholder, handle) for text in scrubbed] == list(map(str, values[:-1]))
    assert handle not in "".join(scrubbed)


def test_a_username_that_only_its_field_gives_away_goes_from_the_whole_request(watch):
    first = {"id": "a", "input": "Hi", "tool_calls": [{"name": "find", "result": {"username": "darkwolf_99"}}]}
    watch.ingest([first, {"id": "b", "user_id": "darkwolf_99", "input": "Ban darkwolf_99", "tags": ["darkwolf_99"]}])
    assert "darkwolf" not in stored_text(watch)
    assert [turn["id"] for turn in watch.items("turns", user="darkwolf_99")] == ["b"]


@pytest.mark.parametrize(
    "id_", ["u7", "user-1042", "user-star-1096-run1", "cus_9f8e7d6ada5c", "3f2b8c1e-9ada-4f6b-8a7c-2e5d1b0c9a88"]
)
def test_an_id_without_a_name_stays(scrubber, id_):
    value = {"user_id": id_, "host.name": id_}
    assert scrubber.value(value) == value


@pytest.mark.parametrize(
    ("type_", "sentence", "value"),
    [
        ("PERSON", "my username is {}, thanks", "darkwolf_99"),
        ("PERSON", "ask @{} about it", "olena_k"),
        ("PERSON", "see {}_invoice.pdf", "john_smith"),
        ("PERSON", "{} забере посилку", "Петро"),
        ("PERSON", "я говорила з {} вчора", "Лесею"),
        ("PERSON", "передайте {}, що я запізнюсь", "Петрові"),
        ("PERSON", "Це замовляла {}.", "Надія Мороз"),
        ("PERSON", "Заяву підписала {}.", "Любов Горіх"),
        ("PERSON", "от {} пришёл перевод", "бориса"),
        ("PERSON", "это ноутбук {}", "Елены"),
        ("PERSON", "regards, {}", "d. kowalczyk"),
        ("PERSON", "my name is {}", "Omega"),
        ("PERSON", "Это написал {}.", "Франц Кафка"),
        ("PERSON", "мене звати {}", "Олексiй"),  # With a Latin i.
        ("CREDIT_CARD", "my card is {}, please retry", "4532/0151/1283/0366"),
        ("CREDIT_CARD", "use\n{}\nthanks", "4532\n0151\n1283\n0366"),
        ("CREDIT_CARD", "use {}", "4532 0151\r\n1283 0366"),
        ("CREDIT_CARD", "use {}", "3782/822463/10005"),
        ("CREDIT_CARD", "use {}", "4532 / 0151 / 1283 / 0366"),
        ("IBAN", "wire the refund to account {} at my credit union", "739201846"),
        ("IBAN", "acct no. {}", "7392-018-46"),
        ("IBAN", "переказ на рахунок {}", "26007233566001"),
        ("IBAN", "номер счёта: {}", "739201846"),
        ("IBAN", "pay to {}", "is14 0159 2600 7654 5510 7303 39"),
        ("ADDRESS", "I live at {} now", "Calle de Alcalá 42, 28014 Madrid"),
        ("ADDRESS", "ship to {}.", "14 rue de la Paix, 75002 Paris, France"),
        ("ADDRESS", "adres: {}", "ul. Długa 5/12, 31-147 Kraków"),
        ("ADDRESS", "It goes to\n{}\n\nThanks", "Keizersgracht 123\n1015 CJ Amsterdam\nNetherlands"),
        ("ADDRESS", "it is {}", "Via Garibaldi 7, 10122 Torino"),
        ("ADDRESS", "my address is {}", "Vinohradská 12, 120 00 Praha"),
        ("ADDRESS", "send to {}", "Flat 4B, Sunrise Towers, Koramangala, Bengaluru 560034"),
        ("ADDRESS", "> {}\n> thanks", "Parmova 109\n> Suite 380\n> Maribor\n> Slovenia 2000"),
        ("ADDRESS", "enter on {}.", "Dalmatinova 68 St"),
        ("ADDRESS", "Is {} in your area?", "17 Kennedy Laneway, East Melbourne, VIC 3002"),
        ("ADDRESS", "Is {} in your area?", "al. Solidarności 69/7, 00-240 Warszawa"),
        ("ADDRESS", "it is {}", "1777 Kramer Court, Halifax, NS B3H 4R2"),
        ("ADDRESS", "it is {}", "Plaza de Arranz 79 Puerta 2, Málaga, 29001"),
        ("ADDRESS", "send to {}", "PSC 1234, Box 5678\nAPO AE 09012"),
    ],
)
def test_the_value_is_wholly_replaced(scrubber, type_, sentence, value):
    assert_replaced(scrubber, sentence, value, type_)


def full_width(text):
    return "".join(chr(ord(letter) + 0xFEE0) if "!" <= letter <= "~" else letter for letter in text)


@pytest.mark.parametrize(
    "text",
    ["My name is José Muñoz", "Мене звати Андрій Їжакевич", "write to zoë@example.com", "card 4111 1111 1111 1111"],
)
@pytest.mark.parametrize("form", [lambda text: unicodedata.normalize("NFD", text), full_width], ids=["nfd", "wide"])
def test_another_unicode_form_gives_the_same_placeholder(scrubber, form, text):
    (placeholder,) = PLACEHOLDER.findall(plain := scrubber.text(text))
    assert scrubber.text(form(text)) == form(plain.removesuffix(placeholder)) + placeholder


@given(st.text("e\u0301\u0306иﬁ４٣𝐀\U0001d455\u200b\ufe0f\\u%41中 ", max_size=20))
def test_unusual_characters_before_a_value_are_kept_as_written(scrubber, before):
    scrubbed, findings = scrubber.findings(f"{before} , ann@example.com !")
    assert (findings[-1].start, scrubbed[-14:-7]) == (len(before) + 3, "<EMAIL_")
