"""What the pages say about a failure mode and its alert."""

import re

from monitor.core.clock import DAY, HOUR
from tests.failures.conftest import by_title, decide, mode_alerts
from tests.support.grouping_model import erring_turns, mixed

DOWN = "pay: gateway down"


def text_of(watch, path):
    return " ".join(re.sub(r"<[^>]+>", " ", watch.http.get(path).raise_for_status().text).split())


def test_a_new_mode_through_a_rename_and_a_merge(watch):
    watch.ingest(erring_turns([*mixed(160, slow=0.2), "gateway down", *mixed(39, gateway_down=0.49)]))
    modes, (alert,) = by_title(watch), mode_alerts(watch)
    page, other_page = (f"/failures/{modes[title]['id']}" for title in (DOWN, "pay: slow"))
    for path in ("/", "/failures", page):
        assert re.search(r"50\.0% of 40 turns since .* 10\.0% over the whole period", text_of(watch, path)), path
    assert "over the whole period" not in text_of(watch, other_page)
    for path in (page, f"/alerts/{alert['id']}"):
        assert "◆" in text_of(watch, path)
    assert "Among the turns from" in text_of(watch, page)

    decide(watch, modes[DOWN], "rename", title="The gateway is down")
    assert mode_alerts(watch)[0]["summary"] == "new failure mode: The gateway is down"
    assert DOWN not in text_of(watch, "/")

    watch.post(f"failure-modes/{modes[DOWN]['id']}/merge", {"into": modes["pay: slow"]["id"]})
    assert all("being counted again" in text_of(watch, path) for path in (other_page, "/failures"))
    watch.run()
    assert "being counted again" not in text_of(watch, other_page)
    assert "was merged into another" in text_of(watch, f"/alerts/{alert['id']}")


def test_the_alert_of_an_imported_mode_ends_when_the_mode_was_proved_fixed(watch):
    faults = [*mixed(100, slow=0.2), *mixed(40, gateway_down=0.5), *mixed(80, slow=0.2)]
    watch.ingest(erring_turns(faults, end=watch.now - DAY - HOUR))
    (alert,), mode = mode_alerts(watch), by_title(watch)[DOWN]
    assert (mode["state"], alert["resolved_at"]) == ("fixed", mode["state_since"])
