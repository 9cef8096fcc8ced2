from prometheus_client.parser import text_string_to_metric_families

from monitor.core.clock import DAY, MINUTE, SECOND
from tests.support.traffic import distinct_turns


def kinds(watch):
    return [(alert["kind"], alert["state"]) for alert in watch.items("alerts")]


def test_latency_that_doubles_is_an_alert(watch, traffic):
    traffic(watch, 600, latency_ms=800)
    traffic(watch, 100, latency_ms=2000)
    (alert,) = watch.items("alerts")
    assert (alert["kind"], alert["baseline"], alert["observed"]) == ("latency", 800, 2000)


def test_a_rising_signal_is_an_alert(watch, traffic):
    traffic(watch, 500)
    traffic(watch, 40, feedback=[{"name": "thumbs", "value": 0}])
    assert [(alert["kind"], alert["signal"]) for alert in watch.items("alerts")] == [("signal", "thumbs_down")]


def test_a_floor_needs_no_baseline(open_watch, traffic):
    watch = open_watch(alerts={"floors": {"answered": 0.95}})
    traffic(watch, 140, 1)
    assert kinds(watch) == [("floor", "firing")]
    assert {row["state"] for row in watch.items("alerts/series")} == {"learning"}


def test_traffic_that_stops_is_an_alert_until_it_returns(watch, traffic):
    watch.ingest(distinct_turns(400, end=watch.now - DAY + 40 * MINUTE, gap=6 * SECOND))
    for _ in range(4):
        traffic(watch, 30)
    watch.tick(25 * 60)
    assert kinds(watch) == [("traffic_stopped", "firing")]
    traffic(watch, 5)
    assert kinds(watch) == [("traffic_stopped", "resolved")]


def test_a_judge_whose_replies_cannot_be_read_is_an_alert(judged, model_server):
    watch = judged()
    model_server.reply = lambda _: "no idea"
    watch.ingest(distinct_turns(60))
    assert kinds(watch) == [("judge_errors", "firing")]


def test_a_judge_that_falls_behind_is_an_alert(judged, model_server):
    watch = judged()
    model_server.answer = lambda _: (503, {}, {})
    watch.ingest(distinct_turns(1, name="first"))
    watch.tick(60)
    watch.ingest(distinct_turns(20, end=watch.now))
    watch.tick(40 * 60)
    assert kinds(watch) == [("judge_behind", "firing")]


def test_metrics_carry_the_rates_and_the_alerts(watch, break_billing):
    break_billing(watch)
    families = {
        family.name: family.samples for family in text_string_to_metric_families(watch.http.get("/metrics").text)
    }
    (rate,) = (sample.value for sample in families["turnwatch_pass_rate"] if sample.labels["judge"] == "answered")
    assert round(rate, 3) == round(watch.rate("answered")["pass_rate"], 3)
    assert sum(sample.value for sample in families["turnwatch_alerts_firing"]) == 1
