import pytest

from tests.support.grouping_model import erring_turns, mixed


def test_a_drop_alert_leads_with_the_modes_that_grew_not_with_the_largest(open_watch):
    watch = open_watch(alerts={"disabled": ["signal", "new_failure_mode"]})
    faults = [*mixed(600, slow=0.2), *mixed(200, slow=0.2, down=0.18, lost=0.1)]
    watch.ingest(erring_turns([fault and f"{fault} at order {1000 + n}" for n, fault in enumerate(faults)]))
    (alert,) = watch.items("alerts")
    assert [mode["title"] for mode in alert["failure_modes"]][:2] == ["pay: down at order …", "pay: lost at order …"]
    assert alert["failure_modes"][0]["after"] == pytest.approx(0.18, abs=0.06)
    assert f"/failures/{alert['failure_modes'][0]['id']}" in watch.http.get(f"/alerts/{alert['id']}").text
    assert "What goes wrong most" in watch.http.get("/").text
