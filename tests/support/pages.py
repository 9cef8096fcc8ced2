"""A monitor that has something to show on every page, and the address of each page."""

from contextlib import closing, contextmanager

from monitor.core.clock import MINUTE, iso
from tests.support import grouping_model
from tests.support.servers import ScriptedModel
from tests.support.traffic import model_span, otlp, root_span, shop_turns, trace_id
from tests.support.watch import NOW, Watch

PAGES = [
    "/",
    "/?by=tag",
    "/account",
    "/alerts",
    "/alerts/{drop}",
    "/alerts/{new_mode}",
    "/api",
    "/audit",
    "/cases",
    "/cases?state=accepted",
    "/compare",
    "/failures",
    "/failures/{mode}",
    "/judge-drafts/{draft}",
    "/judge-editor",
    "/judge-editor?check=max_length",
    "/judge-editor?failure_mode={mode}",
    "/judges",
    "/judges/right",
    "/login",
    "/people",
    "/review",
    "/review/category?name=rude",
    "/review/disagreements",
    "/sessions/s1",
    "/status",
    "/tokens",
    "/turns",
    "/turns?search=billing",
    "/turns?search=nowhere",
    "/turns/{traced}",
    "/turns/full",
]
"""The names in braces are those of `ids_in`."""

FULL_TURN = {
    "id": "full",
    "time": iso(NOW - MINUTE),
    "session_id": "s1",
    "user_id": "u1",
    "input": "Where is my order? Write to ann@example.com",
    "output": "FAULT(It invents a date)",
    "history": [{"role": "system", "content": "Be brief."}],
    "documents": [{"id": "delivery", "content": "We deliver in a week.", "score": 0.8}],
    "tool_calls": [{"name": "find_order", "arguments": {"id": 7}, "error": "timeout"}],
    "feedback": [{"name": "thumbs", "value": 0}, {"name": "stars", "value": 2}, {"name": "resolved", "value": True}],
    "metadata": {"plan": "pro"},
    "tags": ["billing"],
    "release": "v2",
    "latency_ms": 2000,
    "cost_usd": 0.002,
}


@contextmanager
def filled_watch(folder):
    """Yields a monitor whose answers broke with release v2, with an admin logged in."""
    with ScriptedModel() as model:
        grouping_model.script(model)
        settings = {
            "models": model.models,
            "judges": [{"check": "answered"}, {"name": "right", "question": "Is it right?"}],
            "sampling": {"rate": 0.1},
            "failure_modes": {"model": None},
            "alerts": {"channels": [{"webhook": model.url, "kinds": ["monitor"]}]},
        }
        with closing(Watch(folder, **settings)) as watch:
            turns = shop_turns(330, lambda n, _: 0.7 if n >= 280 else 0)
            watch.post("turns", [turn | {"release": "v2" if n >= 280 else "v1"} for n, turn in enumerate(turns)])
            watch.send_otlp(otlp(root_span(1, "Hello?", "Hello."), model_span(1, 2, "Hello?")))
            watch.post("changes", {"name": "new index", "time": iso(NOW - 30 * MINUTE)})
            watch.ingest(FULL_TURN)
            label = {"turn_id": "full", "label": "fail", "category": "rude"}
            watch.post("labels", [label | {"by": "Ann"}, label | {"by": "Bob", "label": "pass", "category": None}])
            watch.post("cases", {"turn_id": "full"})
            watch.run()
            draft = {"settings": {"name": "polite", "question": "Is it polite?"}, "project": "default"}
            watch.draft_id = watch.post("judge-drafts", draft)["id"]
            admin = {"name": "ann", "password": "a long password"}
            watch.post("users", admin | {"roles": [{"role": "admin"}]})
            watch.http.post("/login", data=admin)
            watch.post("tokens", {"name": "reports", "role": "viewer"})
            yield watch


def ids_in(watch):
    """Returns the ids that the addresses of a filled monitor's pages need."""
    alerts = {alert["kind"]: alert for alert in watch.items("alerts")}
    new_mode = alerts["new_failure_mode"]
    return {
        "drop": alerts["drop"]["id"],
        "new_mode": new_mode["id"],
        "mode": new_mode["failure_mode"],
        "draft": watch.draft_id,
        "traced": trace_id(1),
    }
