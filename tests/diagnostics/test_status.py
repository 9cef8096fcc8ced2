import re
import shutil
import subprocess

import pytest
import yaml
from prometheus_client.parser import text_string_to_metric_families

from monitor.core.clock import MINUTE
from monitor.core.projects import Projects
from monitor.diagnostics.prometheus import exposition
from monitor.diagnostics.status import status
from monitor.ingest.senders import describe_sender
from tests.support.needs import ROOT, absent
from tests.support.traffic import distinct_turns

RULES = ROOT / "deploy" / "prometheus"


def samples(watch):
    families = text_string_to_metric_families(watch.http.get("/metrics").text)
    return {(s.name, *s.labels.values()): s.value for family in families for s in family.samples}


def test_a_problem_names_its_causes_and_senders_and_says_when_it_is_over(watch):
    for agent, body in (("shop/1.2 (ann@example.com)", b"{"), ("shop/1.2", b"{"), ("billing/3", b"[1]")):
        watch.now += 1
        watch.http.post("/api/v1/turns", content=body, headers={"user-agent": agent})
    problem = watch.problems()["refused_requests"]
    causes = [(cause["sender"], cause["count"]) for cause in problem["causes"]]
    assert (problem["ongoing"], causes) == (True, [("billing/3 at 127.0.0.1", 1), ("shop/1.2 at 127.0.0.1", 2)])
    assert "Still happening" in watch.http.get("/status").text
    watch.now += 11 * MINUTE
    assert not watch.problems()["refused_requests"]["ongoing"]


def test_a_flood_of_different_refusals_is_counted_whole(watch):
    for number in range(20):
        watch.http.post("/api/v1/turns", content=b" " * number + b"{")
    problem = watch.problems()["refused_requests"]
    assert (problem["count"], len(problem["causes"])) == (20, 5)


@pytest.mark.parametrize(
    ("address", "agent", "name"),
    [("8.8.8.8", "Mozilla/5.0 (X11)", "Mozilla/5.0 at 8.8.8.0/24"), (None, "ann@example.com", "a client")],
)
def test_a_senders_name_holds_nothing_of_a_customer(address, agent, name):
    assert describe_sender(address, agent) == name


def test_jobs_have_histograms_and_the_total_of_turns_never_falls(watch_on_each):
    watch = watch_on_each
    watch.post("turns", distinct_turns(3, user_id="ann"))
    watch.tick(100)
    watch.post("forget", {"user": "ann"})
    found = samples(watch)
    assert (found["turnwatch_turns_total",], found["turnwatch_turns_stored",]) == (3, 0)
    assert found["turnwatch_job_duration_seconds_count", "settle"] == 1
    assert [found["turnwatch_job_lag_seconds_bucket", bound, "settle"] for bound in ("60.0", "300.0")] == [0, 1]


def test_a_reader_of_some_projects_sees_nothing_of_the_others(watch):
    watch.ingest(distinct_turns(2, project="shop") + distinct_turns(1, name="b", project="bank"))
    watch.http.post("/api/v1/turns", content=b"{")
    shop = Projects.named("shop")
    assert (status(watch.monitor, shop)["turns"], status(watch.monitor, shop)["problems"]) == (2, [])
    metrics = exposition(watch.monitor, shop)
    assert b"shop" in metrics and b"bank" not in metrics and b"turnwatch_turns_total" not in metrics


def test_the_shipped_rules_pass_their_tests():
    if not shutil.which("promtool"):
        absent("needs promtool: apt-get install prometheus")
    result = subprocess.run(["promtool", "test", "rules", RULES / "rules.test.yaml"], capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr


def test_every_metric_in_the_shipped_rules_is_exposed(open_watch):
    watch = open_watch(kafka={"bootstrap_servers": ["127.0.0.1:1"], "topics": ["spans"]})
    (group,) = yaml.safe_load((RULES / "rules.yaml").read_bytes())["groups"]
    used = {name for rule in group["rules"] for name in re.findall(r"turnwatch_\w+", rule["expr"])}
    assert used <= set(re.findall(r"# TYPE (\w+)", watch.http.get("/metrics").text))
