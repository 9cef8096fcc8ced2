import random

from monitor.metrics.phrases import risen_phrases
from tests.support.traffic import distinct_turns

PROMISES = ["We will refund you in full today.", "You are guaranteed a full refund!", "I promise a refund of $25."]
VOCABULARY = [f"{a}{b}{c}" for a in "bdfgklmn" for b in "aeiou" for c in "prstvz"]


def answers(count, seed, promised=0):
    pick = random.Random(seed)
    weights = [1 / rank for rank in range(1, len(VOCABULARY) + 1)]
    texts = [" ".join(pick.choices(VOCABULARY, weights, k=25)) + "." for _ in range(count)]
    return [(f"{seed}-{n}", f"{text} {PROMISES[n % 3]}" if n < promised else text) for n, text in enumerate(texts)]


def test_a_promise_in_a_twentieth_of_the_answers_leads_the_list():
    found = risen_phrases(answers(400, 1), answers(400, 2, promised=20)).items
    assert "refund" in found[0].phrase and found[0].is_clear
    assert all(not own.is_clear for own in risen_phrases(answers(400, 1), answers(400, 2)).items)


def test_what_only_three_people_were_told_is_never_listed():
    secret = [(f"user {n % 3}", f"Your zebrafish is ill, take {n}.") for n in range(60)]
    assert "zebrafish" not in str(risen_phrases(answers(100, 1), answers(100, 2) + secret))


def test_a_new_signature_takes_one_line_and_hides_nothing():
    signed = [(person, f"{text} Have a lovely day and see you soon!") for person, text in answers(300, 2, promised=15)]
    phrases = [own.phrase for own in risen_phrases(answers(300, 1), signed).items]
    assert phrases[0] == "have a lovely day and see you soon" and "refund" in phrases[1]


def test_the_route_compares_two_releases(watch):
    promising = distinct_turns(6, name="new", release="v2", output=PROMISES[0])
    watch.ingest([*distinct_turns(20, release="v1"), *distinct_turns(14, name="same", release="v2"), *promising])
    (found,) = watch.items("compare/phrases", before="v1", after="v2")
    assert (found["phrase"], found["before"], found["after"]) == ("we will refund you in full today", 0, 0.3)
    assert watch.items("compare/phrases", before="v0", after="v2") == []
    assert watch.http.get("/api/v1/compare/phrases?by=colour&before=a&after=b").status_code == 400
