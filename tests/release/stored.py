"""Keeps what this version stores, for later ones to open: `python -m tests.release.stored`, once for each release."""

import json
import shutil
import tempfile
from contextlib import closing
from importlib.metadata import version
from pathlib import Path

import yaml

from tests.support import access, saved_judges
from tests.support.in_process import turnwatch
from tests.support.servers import ScriptedModel
from tests.support.traffic import model_span, otlp, root_span, shop_turns
from tests.support.watch import Watch

RELEASES = Path(__file__).with_name("releases")
SETTINGS = {
    "key": "a key for this fixture and nothing else, 0123456789",
    "judges": [
        {"check": "answered"},
        {"name": "no_promises", "check": "must_not_include", "phrases": ["guaranteed refund"]},
        {"name": "right", "question": "Is it right?", "when": {"tag": ["delivery"]}},
        {"name": "quality", "question": "How good is it?", "scale": [1, 5], "pass_at": 4, "when": {"tag": ["vip"]}},
    ],
    "sampling": {"rate": 1, "max_usd_per_day": 2},
    "ingest": {"tags": {"keywords": {"delivery": ["order", "заказ*", "замовлення"]}}},
    "privacy": {"allow": ["help@example.com"], "patterns": {"MEMBER_ID": r"M-\d{6}"}},
    "signals": {"feedback": {"csat": {"negative": [1, 2], "positive": [4, 5]}}},
    "alerts": {"min_drop": 4, "disabled": ["latency"]},
    "retention": {"text_days": 30, "turn_days": 90},
    "segments": {"metadata": ["plan"]},
    "failure_modes": {"model": None},
    "access": access.ACCESS | {"ingest_tokens": [{"token": access.ROOT_TOKEN, "project": "default"}]},
}
VIEWS = (
    *("turns?tag=delivery", "turns?search=замовлення", "turns?user=ann@example.com", "report", "report?by=tag"),
    *("report/traffic", "alerts", "labels", "calibration/right", "cases?state=accepted", "changes"),
    *("turns?metadata.plan=pro", "failure-modes", "judges", "users", "tokens", "audit"),
)


def open_store(folder, settings):
    watch = Watch(folder / ".turnwatch", **settings)
    if "access" in settings:
        watch.http.headers.update(access.bearer(access.ROOT_TOKEN))
    return watch


def views(watch, names=VIEWS):
    """What the API shows of a store."""
    status = watch.status()
    shown = {view: watch.http.get(f"/api/v1/{view}").raise_for_status().json() for view in names}
    return shown | {"status": {name: status[name] for name in ("spans", "turns", "backlog")}}


def fill(watch):
    watch.ingest(list(shop_turns(600, lambda index, tag: 0.8 if tag == "billing" and index > 450 else 0.02)))
    question = "I am Ann Lee, member M-123456. Where is my order?"
    watch.send_otlp(otlp(root_span(1, question, "WRONG, a guaranteed refund"), model_span(1, 2, question)))
    turn = {"session_id": "s2", "user_id": "ann@example.com", "release": "v2", "cost_usd": 0.001, "latency_ms": 900}
    turn |= {"documents": [{"id": "kb-1", "content": "Доставка два дні."}], "tool_calls": [{"name": "find"}]}
    watch.post("turns", turn | {"id": "a", "input": "Де моє замовлення?", "output": "Не знаю."})
    watch.post("turns", turn | {"id": "b", "input": "Позовите оператора", "output": "Хорошо."})
    vip = {"id": "c", "input": "Can I upgrade?", "output": "Yes.", "tags": ["vip"], "metadata": {"plan": "pro"}}
    watch.post("turns", vip)
    watch.post("feedback", {"turn_id": "a", "name": "csat", "value": 1, "comment": "Погано"})
    watch.post("changes", {"name": "a new index"})
    watch.run()
    watch.post("labels", {"turn_id": "a", "judge": "right", "label": "fail", "note": "It could look", "by": "qa"})
    watch.post("cases", {"turn_id": "a", "edits": {"must_include": "два дні"}})
    watch.post(f"alerts/{watch.items('alerts')[0]['id']}/acknowledge", {"note": "Rolling back"})
    access.add_person(watch, "kim", "reviewer", ["default"])
    label = {"turn_id": "a", "judge": "right", "label": "pass", "note": "It is honest"}
    access.logged_in(watch, "kim").post("/api/v1/labels", json=label).raise_for_status()
    access.with_token(watch, "viewer", ["default"])
    saved_judges.saved(watch, name="no_sorry", check="must_not_include", options={"phrases": ["sorry"]})
    watch.post(f"failure-modes/{watch.items('failure-modes')[0]['id']}/rename", {"title": "Says nothing"})
    watch.run()


class Model(ScriptedModel):
    """Also gives a score, when it is asked for one."""

    def answer(self, request):
        status, completion, headers = super().answer(request)
        if "How good is it?" in request.body.decode():
            completion["choices"][0]["message"]["content"] = json.dumps({"reason": "as scripted", "score": 4})
        return status, completion, headers


def record(into):
    with tempfile.TemporaryDirectory() as name, Model() as model:
        folder, settings = Path(name), SETTINGS | {"models": model.models}
        (folder / "turnwatch.yaml").write_text(yaml.safe_dump(settings, allow_unicode=True), encoding="utf-8")
        with closing(open_store(folder, settings)) as watch:
            fill(watch)
            assert turnwatch(folder, "harvest", "--limit", "3").code == 0
            shown = views(watch) | {"now": watch.now}
        assert turnwatch(folder, "backup", "data").code == 0
        gate = ["gate", "golden.jsonl", "--split", "all", "--command", "echo два дні", "--save", "baseline.json"]
        assert turnwatch(folder, *gate).code == 0
        into.mkdir(parents=True)
        shutil.make_archive(into / "data", "zip", folder / "data")
        for file in ("turnwatch.yaml", "golden.jsonl", "golden.jsonl.seen", "baseline.json"):
            shutil.copy(folder / file, into)
        (into / "views.json").write_text(json.dumps(shown, ensure_ascii=False) + "\n", encoding="utf-8")


if __name__ == "__main__":
    record(RELEASES / version("turnwatch"))
