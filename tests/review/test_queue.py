import random
from collections import Counter

from hypothesis import given
from hypothesis import strategies as st

from monitor.core.clock import DAY, HOUR, MINUTE, iso
from monitor.review.queue import is_in_overlap
from monitor.review.time_slices import TimeSlices
from tests.support.access import open_as_root
from tests.support.reviewers import Reviewer
from tests.support.watch import NOW

CHECK = {"name": "right", "check": "must_not_include", "phrases": ["WRONG"]}


def turns(count):
    return [
        {"id": f"t{n}", "time": iso(NOW - DAY + n * MINUTE), "input": "Hi", "output": "OK" if n % 3 else "WRONG"}
        for n in range(count)
    ]


def test_two_people_get_different_turns_but_for_the_overlap_and_none_twice(open_watch, database_url):
    config = {"judges": [CHECK], "review": {"overlap": 0.3}, "database_url": database_url}
    open_watch(**config).ingest(turns(10))
    watch = open_as_root(open_watch, **config)
    people, seen = [Reviewer(watch, name, "right") for name in ("ann", "bob")], []
    while opened := [(person, id_) for person in people if (id_ := person.open())]:
        for person, id_ in opened:
            person.press("pass", note=f"on {id_}")
        seen += opened
    assert len(set(seen)) == len(seen)
    expected = {f"t{n}": 1 + is_in_overlap(f"t{n}", 0.3) for n in range(10)}
    assert Counter(id_ for _, id_ in seen) == expected and set(expected.values()) == {1, 2}
    stored = watch.items("labels")
    assert [label["note"] for label in stored] == [f"on {id_}" for id_, times in expected.items() for _ in range(times)]
    # Every turn has a label, so those picked for looking bad no longer skew the sample.
    assert {label["probability"] for label in stored} == {1}
    assert "Every turn in this period" in people[0].text


def test_a_turn_stays_with_its_reader_until_it_is_skipped_or_left_for_long(open_watch):
    open_watch().ingest(turns(1))
    watch = open_as_root(open_watch)
    ann, bob = Reviewer(watch, "ann"), Reviewer(watch, "bob")
    assert (ann.open(), ann.open(), bob.open()) == ("t0", "t0", None)
    assert "Other people have 1 turn open" in bob.text
    ann.press("skip")
    assert (ann.open(), bob.open()) == (None, "t0")
    assert "You skipped 1 turn" in ann.text

    watch.now += HOUR
    cat = Reviewer(watch, "cat")
    assert cat.open() == "t0"
    cat.press("pass", note="fine")
    bob.press("fail", note="back from lunch")
    assert [(label["by"], label["note"]) for label in watch.items("labels")] == [
        ("cat", "fine"),
        ("bob", "back from lunch"),
    ]


def test_a_form_left_open_does_not_erase_a_note_written_meanwhile(open_watch):
    open_watch().ingest(turns(1))
    watch = open_as_root(open_watch)
    ann = Reviewer(watch, "ann")
    ann.open()
    ann.press("fail", note="No date", category="Vague")
    ann.press("fail")
    assert [(label["note"], label["category"]) for label in watch.items("labels")] == [("No date", "Vague")]


def test_a_judge_with_no_verdicts_yet_has_turns_to_label(open_watch, model_server):
    open_watch().ingest(turns(5))
    judges = [{"name": "kind", "question": "Is it kind?"}]
    watch = open_as_root(open_watch, models=model_server.models, judges=judges)
    ann = Reviewer(watch, "ann", "kind")
    assert ann.open()
    ann.press("pass")
    assert [(label["judge"], label["probability"]) for label in watch.items("labels")] == [("kind", 1)]


def test_spellings_of_a_category_are_one(watch):
    watch.ingest(turns(3))
    spellings = enumerate(("vague", "Vague", "Vague."))
    watch.post("labels", [{"turn_id": f"t{n}", "label": "fail", "category": name} for n, name in spellings])
    listed = watch.http.get("/review").text.partition('id="category-list"')[2]
    assert (listed.count("<a href"), "3 turns" in listed) == (1, True)


@given(st.lists(st.integers(0, 5000), max_size=30), st.integers(0, HOUR), st.integers(1, 40 * HOUR))
def test_slices_cover_the_period_once(counts, since, length):
    until = since + length
    slices = TimeSlices(since, until, [(n * HOUR, count) for n, count in enumerate(counts) if n * HOUR < until])
    starts, ends = zip(*sorted(slices.sample(len(slices), random.Random(0))), strict=True)
    assert (since, *ends) == (*starts, until)
