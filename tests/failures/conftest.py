import pytest

from tests.support import grouping_model

ONLY_MODE_ALERTS = {"topics": False, "disabled": ["drop", "signal", "latency", "cost"]}


@pytest.fixture
def open_watch(open_watch):
    """Leaves out topics and the detectors, which take most of the time and have their own tests."""
    return lambda alerts=None, **config: open_watch(alerts=ONLY_MODE_ALERTS | (alerts or {}), **config)


@pytest.fixture
def grouping_calls(model_server):
    """Makes the scripted model judge and group truly, and lists the material of its grouping calls."""
    return grouping_model.script(model_server)


@pytest.fixture
def grouped(judged):
    """Opens a monitor whose model judges every turn and groups the failures."""
    return lambda **config: judged(**{"failure_modes": {"model": "default"}} | config)


def by_title(watch, **query):
    return {mode["title"]: mode for mode in watch.items("failure-modes", **query)}


def counts(watch, **query):
    return {title: mode["count"] for title, mode in by_title(watch, **query).items()}


def ungrouped(watch):
    return watch.http.get("/api/v1/failure-modes").json()["ungrouped"]


def mode_alerts(watch):
    return [alert for alert in watch.items("alerts") if alert.get("failure_mode")]


def decide(watch, mode, action, **body):
    reply = watch.http.post(f"/api/v1/failure-modes/{mode['id']}/{action}", json=body)
    assert reply.is_success, reply.text
    watch.run()
    return reply.json()
