"""Figures on the pages mean what a reader takes them to mean."""

import re

import pytest

from monitor.core.clock import MINUTE, SECOND
from monitor.metrics.standardisation import RateDifference
from monitor.web.pages import measures
from monitor.web.pages.view import templates
from tests.support.grouping_model import erring_turns, mixed
from tests.support.page_text import text_of
from tests.support.traffic import distinct_turns, shop_turns
from tests.support.watch import NOW


def sessions(name, resolved, unresolved, silent):
    """One turn for each session, in the release `name`."""
    reports = [[{"name": "resolved", "value": n < resolved}] for n in range(resolved + unresolved)] + [[]] * silent
    turns = distinct_turns(len(reports), name=name, release=name)
    return [turn | {"session_id": turn["id"], "feedback": own} for turn, own in zip(turns, reports, strict=True)]


def test_a_session_without_a_report_is_not_counted_as_unresolved(watch, run_command):
    watch.ingest(sessions("v1", 40, 10, 50))
    page = text_of(watch, "/")
    assert re.search(r"Sessions resolved 80.0% of 50 reported sessions likely \S+ no report for 50 sessions", page)
    assert "40 of 50; no report for 50 more" in run_command("report").stdout
    resolved = watch.items("report/traffic")[0]["outcomes"]["resolved"]
    assert (resolved["rate"], resolved["unreported"], resolved["among_reported"]["rate"]) == (0.4, 50, 0.8)


def test_an_application_that_only_reports_yes_gets_a_figure_that_says_so(watch):
    watch.ingest(sessions("v1", 4, 0, 6))
    page = text_of(watch, "/")
    assert "Sessions reported as resolved 40.0% of 10 sessions" in page and "no report for 6 sessions" in page


def test_a_release_that_reports_less_often_is_not_worse(watch):
    watch.ingest(sessions("v1", 80, 20, 0) + sessions("v2", 24, 6, 70) + sessions("v3", 30, 0, 70))
    (same,) = (row for row in watch.items("compare", before="v1", after="v2") if row["outcome"] == "resolved")
    assert (same["before"], same["after"], same["difference"], same["finding"]) == (0.8, 0.8, 0, "unclear")
    assert re.search(r"Sessions resolved 80.0% .{,60} 100% of 30 reported", text_of(watch, "/compare?a=v1&b=v3"))


def test_a_recovered_alerts_title_and_table_agree(watch):
    turns = shop_turns(1500, lambda n, _: 0.5 if 600 <= n < 800 else 0.04, gap=MINUTE)
    watch.ingest(list(turns))
    (alert,) = (alert for alert in watch.items("alerts") if alert["kind"] == "drop")
    assert (alert["state"], alert["segment"]) == ("resolved", {})
    page = text_of(watch, f"/alerts/{alert['id']}")
    title = re.search(r"fell from (\d+)% to (\d+)%", page).groups()
    table = re.search(r"pass rate ([\d.]+)% of .*? likely \S+ ([\d.]+)% of", page).groups()
    assert list(map(float, table)) == pytest.approx(list(map(float, title)), abs=0.6)


def test_a_failure_modes_alert_shows_that_modes_share_of_turns(watch):
    watch.ingest(erring_turns(mixed(300, slow=0.1), name="a", end=NOW - 100 * MINUTE, gap=MINUTE, release="v1"))
    watch.ingest(erring_turns(["down", None, None, None] * 25, name="b", gap=59 * SECOND, release="v2"))
    (alert,) = (alert for alert in watch.items("alerts") if alert["kind"] == "new_failure_mode")
    path = f"/alerts/{alert['id']}"
    page = text_of(watch, path)
    assert re.search(r"This failure mode share of turns 0% of 300 turns likely \S+ 25.0% of 100 turns", page)
    assert "release v2 100% 25.0%" in page
    steps = re.findall(r'data-tip="([\d.]+)% of \d+ turns', watch.http.get(path).text)
    assert (float(steps[0]), float(steps[-1])) == (0, pytest.approx(25, abs=2))


@pytest.mark.parametrize(
    ("high", "said"), [(-0.002, "worse likely −2.2 to −0.2"), (-0.0004, "may be chance"), (0.003, "may be chance")]
)
def test_a_difference_is_worse_only_if_its_printed_range_leaves_out_zero(high, said):
    row = {"measure": measures.outcome_metrics([])[0], "gap": RateDifference(-0.011, -0.022, high)}
    cell = templates.get_template("parts/contrast.html").module.gap_cell(row)
    assert said in " ".join(re.sub(r"<[^>]+>", " ", str(cell)).split())


def test_an_alert_compares_its_release_with_the_one_before_although_a_fix_is_out(watch):
    turns = shop_turns(900, lambda n, _: 0.6 if 500 <= n < 650 else 0.03)
    watch.ingest([turn | {"release": f"v{1 + (n >= 500) + (n >= 650)}"} for n, turn in enumerate(turns)])
    (alert,) = (alert for alert in watch.items("alerts") if alert["kind"] == "drop")
    link = re.search(r'href="(/compare\?[^"]*b=v2[^"]*)"', watch.http.get(f"/alerts/{alert['id']}").text)[1]
    assert "How release v2 differs from v1" in text_of(watch, link.replace("&amp;", "&"))
