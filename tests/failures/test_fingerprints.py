import random
import uuid

import pytest
from hypothesis import given
from hypothesis import strategies as st

from monitor.failures.grouping.fingerprints import LONGEST_TEXT, fingerprint_of
from tests.failures.conftest import by_title, counts
from tests.support.grouping_model import erring_turns, faulty_turns

WORDS = ["lamp", "rug", "vase", "blanket", "teapot", "pillow", "mirror", "kettle"]
CITIES = ["Paris", "New York", "Kyiv", "Rio", "Львів"]


def kinds_of_error(pick):
    """Twelve kinds of tool error, each with fresh values."""
    number, word = pick.randrange(1, 900), pick.choice(WORDS)
    id_ = uuid.UUID(int=pick.getrandbits(128))
    return [
        ("get_order", f"HTTP 403 for https://shop.example/orders/{number}?token={id_.hex}"),
        ("get_order", f"HTTP 500 for https://shop.example/orders/{number}?token={id_.hex}"),
        ("get_order", f"Order {pick.choice([number, 404, 500, f'W-{number}', f'#{number}'])} not found"),
        (
            "refund",
            f"Amount {number}.{number % 100} {pick.choice(['USD', 'EUR'])} exceeds the limit of ${number * 3:,}",
        ),
        ("refund", f"timed out after {pick.choice([f'{number} ms', f'{number / 7:.2f}s'])} (request {id_})"),
        ("search", f"No product matches '{word} {pick.choice(WORDS)}'"),
        ("search", f"no stock of {word} in the warehouse"),
        ("weather", f"Unknown city {pick.choice(CITIES)}"),
        ("book", f'{{"error": {{"message": "Seat {number}A is taken", "id": "{id_}", "guest": "{word}"}}}}'),
        ("book", f"Traceback (most recent call last):\n  File \"/app/x.py\", line {number}\nKeyError: 'guest_id'"),
        ("mail", f"Не удалось отправить письмо на {word}{number}@example.com в 2026-11-{number % 20 + 10}T10:00:07Z"),
        ("files", f"[Errno 2] No such file or directory: /srv/{word}/{pick.choice(WORDS)}.pdf"),
    ]


def test_twelve_kinds_of_tool_error_make_twelve_modes(watch_on_each):
    pick = random.Random(3)
    errors = [error for _ in range(15) for error in kinds_of_error(pick)]
    pick.shuffle(errors)
    turns = faulty_turns([None] * len(errors))
    for turn, (tool, error) in zip(turns, errors, strict=True):
        turn |= {"tool_calls": [{"name": tool, "error": error}], "output": pick.choice(["", "Sorry."])}
    for start in range(0, len(turns), 60):
        watch_on_each.ingest(turns[start : start + 60])
    found = counts(watch_on_each)
    assert list(found.values()) == [15] * 12, found
    assert {"get_order: HTTP 403 for …", "search: no stock of … in the warehouse"} < found.keys()


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("403 Forbidden", "500 Internal Server Error"),
        ("upstream returned 502", "upstream returned 503"),
        ("Request failed with status code 401", "Request failed with status code 429"),
        ("Error code: 400 - bad", "Error code: 404 - bad"),
        ('{"status": 403, "id": 7}', '{"status": 500, "id": 7}'),
        ("payments API error (403)", "payments API error (500)"),
        ("403", "500"),
        ("KeyError: 'email'", "KeyError: 'phone'"),
        ("unknown field 'order_id'", "unknown field 'user_id'"),
        ("failed with ConnectionError", "failed with TimeoutError"),
        ("rpc status NOT_FOUND", "rpc status UNAVAILABLE"),
        ("[Errno 111] failed", "[Errno 104] failed"),
        ('{"message": "card declined"}', '{"message": "card expired"}'),
    ],
)
def test_different_errors_stay_apart(one, other):
    assert fingerprint_of("tool", one).words != fingerprint_of("tool", other).words


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("order 403 is locked", "order 500 is locked"),
        ("500 items is too many", "12 items is too many"),
        ("balance: 403.50 is too low", "balance: 12 is too low"),
        ("only 1 item left", "only 2 items left"),
        ("ids 1, 2, 3 are unknown", "ids 7 are unknown"),
        ("no customer cus_NffrFeUfNV2Hib", "no customer cus_AbcdEfGhIjkl"),
        ("cannot reach 10.0.0.7:5432", "cannot reach db-3.internal2:6432"),
        ("no user <EMAIL_1a2b>", "no user <PHONE_99ff>"),
        ("no flight from LHR to JFK on Monday", "no flight from KBP to WAW on Friday"),
        ("Error: lost connection\n  at line 1", "lost connection"),
        ("commit deadbeef is missing", "commit 4f2a91c0 is missing"),
    ],
)
def test_values_make_no_difference(one, other):
    assert fingerprint_of("tool", one).words == fingerprint_of("tool", other).words


def test_a_value_that_the_call_was_given_is_masked():
    assert fingerprint_of("find", "nothing for red shoes", '{"query": "Red shoes"}').text == "nothing for …"


@given(st.text(st.sampled_from("ab Z1.:-'\"{}/_<>…\n$4É"), max_size=200), st.text(max_size=8))
def test_any_message_has_a_short_fingerprint(message, argument):
    assert len(fingerprint_of("tool", message, {"a": argument}).text) <= LONGEST_TEXT


def test_errors_that_differ_in_their_only_telling_word_are_not_taken_for_values(watch):
    watch.ingest(erring_turns([f"connection {how}" for how in ("refused", "reset", "closed", "aborted", "lost")]))
    assert len(counts(watch)) == 5


def test_failed_checks_are_grouped_by_check_and_reason(open_watch):
    watch = open_watch(judges=[{"check": "max_length", "limit": 5}, {"check": "answered"}])
    turns = faulty_turns([None] * 5)
    watch.ingest([turn | {"output": "x" * 9 * n} for n, turn in enumerate(turns)])
    assert counts(watch) == {"Too long (… characters, over …)": 4, "No answer": 1}
    assert watch.turn("t0")["failure_modes"] == [by_title(watch)["No answer"]["id"]]


def test_a_mode_belongs_to_one_project_and_keeps_its_id(open_watch):
    watch = open_watch()
    watch.ingest([*erring_turns(["down"], project="a"), *erring_turns(["down"], project="b")])
    ids = {mode["project"]: mode["id"] for mode in watch.items("failure-modes")}
    watch = open_watch()
    watch.ingest([*erring_turns(["down"], project="a"), *erring_turns(["down"], project="a", name="again")])
    assert len(set(ids.values())) == 2
    assert [(mode["id"], mode["count"]) for mode in watch.items("failure-modes")] == [(ids["a"], 2), (ids["b"], 1)]


def test_past_the_limit_new_messages_are_counted_as_one_offs(watch, monkeypatch):
    monkeypatch.setattr("monitor.failures.grouping.by_fingerprint.MOST_FINGERPRINTS", 3)
    watch.ingest(erring_turns(WORDS))
    assert len(counts(watch)) == 3
    assert watch.http.get("/api/v1/failure-modes").json()["ungrouped"]["one_offs"] == 5
    assert "too_many_failure_modes" in watch.problems()
