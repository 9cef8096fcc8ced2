import json
import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from monitor.config.privacy import PrivacyConfig
from monitor.privacy.names import classifier, features
from monitor.privacy.scrubber import Scrubber
from tests.support.adversarial import ADVERSARIAL

PLACEHOLDER = re.compile(r"<[A-Z_]+_[0-9a-f]{4}>")
PERSONAL = [
    ("PERSON", "hi, this is {} about my order", "priya raman"),
    ("PERSON", "Передайте заказ {}, она дома", "Ирине Соколовой"),
    ("PERSON", "мене звати {}", "олена коваленко"),
    ("PERSON", "The parcel is for {}.", "Oleksandr Shevchenko"),
    ("EMAIL", "write to {} please", "ann.lee+shop@example.co.uk"),
    ("PHONE", "мій номер {}", "067 123 45 67"),
    ("PHONE", "call {}", "+1 (415) 555-2671"),
    ("CREDIT_CARD", "карта {}", "4111 1111 1111 1111"),
    ("IBAN", "pay to {}", "GB82 WEST 1234 5698 7654 32"),
    ("NATIONAL_ID", "my ssn is {}", "536-22-8741"),
    ("NATIONAL_ID", "паспорт {}", "4509 123456"),
    ("NATIONAL_ID", "ІПН {}", "3184710691"),
    ("ADDRESS", "I live at {}", "221 Baker Street"),
    ("ADDRESS", "везите на {}", "ул. Ленина, д. 5, кв. 12"),
    ("DATE_OF_BIRTH", "дата народження {}", "12.03.1985"),
    ("IP_ADDRESS", "from {} again", "84.12.201.7"),
    ("SECRET", "my password is {}", "hunter2!x"),
    ("SECRET", "use {} for it", "sk-proj-Ab3dEf6hIj9kLm2nOp5qRs8tUv1wXy4z"),
]
BENIGN = [
    "os.system",
    "see rpc.py",
    "the H1 heading",
    "id 3f2b8c1e-9d4a-4f6b-8a7c-2e5d1b0c9a88",
    "order 1234567890 came in 14 days",
    "I paid 4,500.00 on 3 March 2026",
    "Will you mark it as paid in May?",
    "Где заказ 7700123456? Обещали за 14 дней",
    "є надія що прийде до свят?",
]


@pytest.mark.parametrize(("type_", "sentence", "value"), PERSONAL)
def test_each_type_is_wholly_replaced(scrubber, type_, sentence, value):
    assert re.fullmatch(re.escape(sentence).replace(r"\{\}", f"<{type_}_....>"), scrubber.text(sentence.format(value)))


@pytest.mark.parametrize("text", BENIGN)
def test_what_judges_need_is_untouched(scrubber, text):
    assert scrubber.text(text) == text


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Мене звати Олена", "Дякую, Олено!"),
        ("call +380671234567", "call +38 (067) 123-45-67"),
        ("Ann@Example.com", "ann@example.com"),
    ],
)
def test_one_value_in_two_spellings_gets_one_placeholder(scrubber, one, other):
    (placeholder,) = PLACEHOLDER.findall(scrubber.text(one))
    assert PLACEHOLDER.findall(scrubber.text(other)) == [placeholder]


@pytest.mark.parametrize(
    ("text", "placeholder"),
    [
        ("My name is José Muñoz", "<PERSON_8bdc>"),
        ("Мене звати Олена Коваль", "<PERSON_37f6>"),
        ("Ann@Example.com", "<EMAIL_6d45>"),
        ("call +38 (067) 123-45-67", "<PHONE_6f38>"),
        ("4111 1111 1111 1111", "<CREDIT_CARD_b7c4>"),
        ("GB82 WEST 1234 5698 7654 32", "<IBAN_b804>"),
        ("I live at 221 Baker Street", "<ADDRESS_9d38>"),
        ("born on 12 March 1985", "<DATE_OF_BIRTH_afa6>"),
        ("from 84.12.201.7", "<IP_ADDRESS_f142>"),
        ("my password is hunter2!x", "<SECRET_67e8>"),
        ("my ssn is 536-22-8741", "<NATIONAL_ID_6c72>"),
    ],
)
def test_a_value_keeps_the_placeholder_that_the_first_release_gave_it(scrubber, text, placeholder):
    assert PLACEHOLDER.findall(scrubber.text(text)) == [placeholder]


def test_placeholders_depend_on_the_key(scrubber):
    assert Scrubber(PrivacyConfig(), b"other" * 8).text("ann@example.com") != scrubber.text("ann@example.com")


def test_an_escaped_name_in_json_within_json_goes_and_the_json_still_parses(scrubber):
    text = json.dumps({"arguments": json.dumps({"note": "Меня зовут Ирина Соколова", "phone": 380671234567})})
    inner = json.loads(json.loads(scrubber.text(text))["arguments"])
    assert re.fullmatch("Меня зовут <PERSON_....>", inner["note"])
    assert inner["phone"].startswith("<PHONE")


def test_a_fields_name_is_evidence_and_its_value_goes_from_the_rest_of_the_trace(scrubber):
    record, answer = (x.value for x in scrubber.together([{"last_name": "Table", "dob": "1985-03-12"}, "Hi Mr Table"]))
    assert [bool(PLACEHOLDER.fullmatch(value)) for value in record.values()] == [True, True]
    assert answer == f"Hi Mr {record['last_name']}"


@pytest.mark.parametrize("name", ["Tavily", "HumanHandoff", "ChatOpenAI"])
def test_a_tools_name_is_no_persons(scrubber, name):
    for value in ({"tool_calls": [{"name": name}]}, {"name": name, "arguments": {}}, {"a.tool_calls.0.name": name}):
        assert scrubber.value(value) == value
        assert scrubber.text(json.dumps(value)) == json.dumps(value)


def test_twenty_thousand_addresses_and_a_million_characters(scrubber):
    text = " ".join(f"user{n}@example.com" for n in range(20_000)) + " and so on," * 60_000 + " ann@example.com"
    scrubbed = scrubber.text(text)
    assert (len(text) > 10**6, "@" in scrubbed, scrubbed.count("<EMAIL_")) == (True, False, 20_001)


@pytest.mark.parametrize("name", ADVERSARIAL)
def test_adversarial_text_hides_nothing_behind_it(scrubber, name):
    assert scrubber.text(ADVERSARIAL[name](20_000) + "\nmail ann@example.com").count("example.com") == 0


@given(st.text(max_size=60), st.sampled_from(PERSONAL), st.text(max_size=60))
def test_any_surroundings_leave_an_identifier_found_and_the_spans_explain_the_text(scrubber, before, row, after):
    type_, sentence, value = row
    text = f"{before}.\n{sentence.format(value)}\n\n{after}".replace("\0", "")
    scrubbed, findings = scrubber.findings(text)
    assert type_ == "PERSON" or value not in scrubbed
    edges = [0, *(edge for finding in findings for edge in (finding.start, finding.end)), len(text)]
    assert PLACEHOLDER.split(scrubbed) == [text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True)]


JSON = st.recursive(
    st.sampled_from([sentence.format(value) for _, sentence, value in PERSONAL]) | st.integers() | st.text(max_size=9),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["name", "phone", "note"]), inner),
    max_leaves=6,
)


@given(JSON, st.booleans())
def test_json_stays_json(scrubber, value, ensure_ascii):
    assert json.loads(scrubber.text(json.dumps({"data": value}, ensure_ascii=ensure_ascii))).keys() == {"data"}


def test_types_can_be_switched_off_allowed_and_added():
    settings = {
        "types": {"ip_address": False},
        "allow": ["@shop.example", "Anna Karenina"],
        "patterns": {"MEMBER": r"M-\d+"},
    }
    kept = "Order Anna Karenina from help@shop.example at 84.12.201.7, member "
    assert re.fullmatch(f"{kept}<MEMBER_....>", Scrubber(PrivacyConfig(**settings), b"k").text(f"{kept}M-123"))


def test_the_command_gives_offsets_into_its_input(cli):
    (record,) = cli.json("scrub", stdin=json.dumps({"text": "😀 пишіть на ann@example.com"}) + "\n")
    assert record["spans"] == [{"start": 12, "end": 27, "type": "EMAIL"}]


def test_what_was_precomputed_for_common_words_is_what_the_code_computes():
    """It fails when the features or the lexicon have changed, and the classifier was not trained again."""
    with np.load(classifier.FILE) as stored:
        words, vectors = stored["common_words"].tobytes().decode().split("\0")[::20], stored["common_vectors"][::20]
    shipped = classifier.load_classifier()
    assert list(map(shipped.known_mark, words)) == list(map(features.mark, words))
    assert np.array_equal(shipped.vectors(words) * classifier.VECTOR_STEPS, vectors)


def test_a_request_is_scrubbed_as_its_traces_would_be_one_by_one(scrubber):
    traces = [[sentence.format(value), {"again": json.dumps([value])}] for _, sentence, value in PERSONAL]
    together = Scrubber(PrivacyConfig(), b"k" * 32).scrub_traces(traces)
    assert [[x.value for x in trace] for trace in together] == [[x.value for x in scrubber.together(t)] for t in traces]
