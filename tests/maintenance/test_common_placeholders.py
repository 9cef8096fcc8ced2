import re

from tests.support.traffic import distinct_turns


def greetings(name, users):
    turns = distinct_turns(len(users), name=name, input="Hi, is this Olivia? I need help")
    return [turn | {"user_id": user} for turn, user in zip(turns, users, strict=True)]


def test_a_name_in_many_users_messages_is_reported_and_never_allowed_by_itself(open_watch):
    watch = open_watch()
    watch.ingest(distinct_turns(60) + greetings("a", ["one-user"] * 30))
    assert "common_placeholders" not in watch.problems()

    watch.ingest(greetings("b", [f"u{n}" for n in range(12)]))
    (placeholder,) = re.findall("<PERSON_....>", watch.turn("b0")["input"])
    problem = watch.problems()["common_placeholders"]
    assert all(words in problem["detail"] for words in (placeholder, "brand or a common name", "privacy.allow"))
    assert placeholder in watch.monitor.scrubber.text("My name is Olivia")
    watch.ingest(greetings("c", ["u99"]))
    assert placeholder in watch.turn("c0")["input"]

    count, allowed = watch.problems()["common_placeholders"]["count"], open_watch(privacy={"allow": ["Olivia"]})
    allowed.ingest(greetings("d", ["u100"]))
    assert "Olivia" in allowed.turn("d0")["input"]
    assert allowed.problems()["common_placeholders"]["count"] == count
