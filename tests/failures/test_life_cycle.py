import random
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from monitor.core.clock import DAY, SECOND
from monitor.failures.life_cycle import rules
from tests.failures.conftest import by_title, decide, mode_alerts
from tests.support import grouping_model
from tests.support.grouping_model import erring_turns, faulty_turns, mixed

GAP = 10 * SECOND
DOWN = "pay: gateway down"


def send(watch, faults, make=erring_turns, **fields):
    """Lets the time pass in which these turns happen, and then sends them."""
    watch.now += len(faults) * GAP
    watch.ingest(make(faults, name=f"t{watch.now // SECOND}-", end=watch.now, gap=GAP, **fields))


def state(watch, title=DOWN):
    return by_title(watch)[title]["state"]


def test_a_mode_arrives_is_fixed_and_comes_back(open_watch, webhook, database_url):
    channels = [{"webhook": webhook.url, "kinds": ["new_failure_mode", "failure_mode_back"]}]
    watch = open_watch(database_url=database_url, alerts={"channels": channels})
    send(watch, mixed(300, slow=0.1), release="v1")
    assert mode_alerts(watch) == []

    send(watch, mixed(100, slow=0.1, gateway_down=0.2), release="v2")
    (alert,) = mode_alerts(watch)
    mode = by_title(watch)[DOWN]
    assert (alert["kind"], alert["failure_mode"], alert["state"]) == ("new_failure_mode", mode["id"], "firing")
    assert mode["suspects"] == [{"release": "v2"}] and {"release": "v2"} in alert["suspects"]
    assert watch.http.get(f"/alerts/{alert['id']}").is_success

    case = watch.post("cases", {"turn_id": mode["examples"][0]})["case"]

    send(watch, mixed(20, slow=0.1), release="v3")
    assert state(watch) == "open"
    send(watch, mixed(100, slow=0.1), release="v3")
    assert (state(watch), state(watch, "pay: slow")) == ("fixed", "open")

    send(watch, mixed(20, gateway_down=0.1), release="v4")
    assert state(watch) == "fixed"
    send(watch, mixed(20, gateway_down=0.1), release="v4")
    assert state(watch) == "back"
    assert [(a["kind"], a["state"]) for a in mode_alerts(watch)] == [
        ("new_failure_mode", "resolved"),
        ("failure_mode_back", "firing"),
    ]
    assert mode_alerts(watch)[1]["case_ids"] == [case["id"]] and case["id"] in mode_alerts(watch)[1]["summary"]
    assert len(webhook.requests) == 3 and all(DOWN in request.body.decode() for request in webhook.requests)


def test_a_first_fault_after_clean_traffic_is_new(watch):
    send(watch, [None] * 500 + mixed(30, gateway_down=0.3))
    assert len(mode_alerts(watch)) == 1


def test_one_user_who_retries_is_not_a_new_mode(watch):
    send(watch, mixed(300, slow=0.1))
    send(watch, ["gateway down"] * 40, user_id="retries")
    assert (mode_alerts(watch), by_title(watch)[DOWN]["users"]) == ([], 1)


def test_a_new_check_does_not_make_old_faults_look_new(open_watch):
    send(open_watch(), mixed(300, slow=0.1))
    watch = open_watch(judges=[{"check": "no_step_failed"}, {"check": "max_length", "limit": 1}])
    send(watch, [None] * 40)
    assert (len(by_title(watch)), mode_alerts(watch)) == (2, [])


def test_imported_history_gives_the_same_alert_in_any_order_and_pages_nobody(open_watch, webhook):
    watch = open_watch(alerts={"channels": [{"webhook": webhook.url}]})
    turns = erring_turns([*mixed(200, slow=0.1), *mixed(40, gateway_down=0.3)], end=watch.now - 3 * DAY)
    watch.ingest([turn | {"project": "ordered"} for turn in turns])
    random.Random(1).shuffle(turns)
    watch.ingest([turn | {"project": "shuffled"} for turn in turns])
    one, other = ((a["since"], a["fired_at"], a["summary"], a["examples"]) for a in mode_alerts(watch))
    assert (one, webhook.requests) == (other, [])


def test_a_fix_and_a_return_that_are_imported_together_are_both_seen(watch):
    faults = [*mixed(100, slow=0.2), *mixed(60, gateway_down=0.3), *[None] * 120, *mixed(40, gateway_down=0.3)]
    send(watch, faults)
    assert state(watch) == "back"
    assert [(a["kind"], a["state"]) for a in mode_alerts(watch)] == [
        ("new_failure_mode", "resolved"),
        ("failure_mode_back", "firing"),
    ]


def test_a_pause_in_its_tag_s_traffic_is_no_fix(watch):
    send(watch, mixed(100, gateway_down=0.2), tags=["web", "billing"])
    send(watch, [None] * 300, tags=["web", "shipping"])
    assert state(watch) == "open"
    send(watch, mixed(20, gateway_down=0.2), tags=["web", "billing"])
    assert state(watch) == "open"
    send(watch, [None] * 300, tags=["web", "billing"])
    assert state(watch) == "fixed"


def test_turns_that_do_not_call_its_tool_are_no_evidence(watch):
    send(watch, mixed(100, gateway_down=0.2))
    send(watch, [None] * 200, tool="search")
    assert state(watch) == "open"


def test_unjudged_and_ungrouped_turns_are_no_evidence(grouped, open_watch, model_server):
    grouping_model.script(model_server)
    send(grouped(), mixed(40, is_rude=0.5), faulty_turns)
    watch = open_watch()  # Its judge is gone.
    send(watch, [None] * 60, faulty_turns)
    assert state(watch, "is rude") == "open"
    grouping_model.script(model_server, lambda _: "no idea")
    watch = grouped()
    watch.now += 200 * GAP
    send(watch, ["is rude", None] * 20, faulty_turns)
    assert state(watch, "is rude") == "open"


def test_after_a_fix_ships_the_page_counts_down_the_turns_that_the_proof_needs(watch):
    def needed():
        page = watch.http.get(f"/failures/{mode['id']}").text
        return int(re.search(r"The proof needs about (\d+) more turn", page)[1])

    send(watch, mixed(200, gateway_down=0.1))
    mode = by_title(watch)[DOWN]
    assert decide(watch, mode, "fix-shipped")["state"] == "open"
    at_first = needed()
    send(watch, [None] * 20)
    assert 30 < needed() == pytest.approx(at_first - 20, abs=1)
    send(watch, [None] * (needed() - 2))
    assert state(watch) == "open"
    send(watch, [None] * 3)
    assert state(watch) == "fixed"


def test_saying_that_a_fix_shipped_does_not_fix_it(watch):
    send(watch, mixed(100, gateway_down=0.2))
    decide(watch, by_title(watch)[DOWN], "fix-shipped")
    send(watch, mixed(200, gateway_down=0.2))
    assert state(watch) == "open"
    assert "It has been seen since then" in watch.http.get(f"/failures/{by_title(watch)[DOWN]['id']}").text


def test_an_ignored_mode_is_counted_but_raises_no_alert(watch):
    send(watch, [*mixed(200, slow=0.1), "gateway down"])
    decide(watch, by_title(watch)[DOWN], "ignore")
    send(watch, ["gateway down"] * 30)
    assert [(m["title"], m["state"], m["count"]) for m in watch.items("failure-modes")][-1] == (DOWN, "ignored", 31)
    assert mode_alerts(watch) == []


@given(st.integers(1, 60), st.integers(0, 5), st.floats(3, 14))
def test_the_evidence_that_a_proof_is_said_to_need_is_what_proves_it(before, seen, threshold):
    goal = rules.FixEvidence(before, 0, seen, threshold).expected_for_proof
    assert not rules.FixEvidence(before, min(goal * 0.99, 1e9), seen, threshold).is_proof
    assert goal == float("inf") or rules.FixEvidence(before, goal * 1.01, seen, threshold).is_proof


def test_a_stray_from_long_before_does_not_hide_a_new_mode():
    times = [100, *range(9000, 9600, 40)]
    assert rules.when_new(times, lambda since, until: until - since, 0, rules.CHANCE_PER_LOOK)[0] == 1
    assert rules.when_new(range(100, 9600, 300), lambda since, until: until - since, 0, rules.CHANCE_PER_LOOK) is None
