"""A model whose verdicts depend on its rubric, and the steps of the judges' API, for tests of saved judges."""

import json

from monitor import pipeline
from monitor.core.clock import MINUTE, iso
from monitor.review.calibration import is_held_out
from monitor.runtime import runner
from monitor.store import queues
from tests.support.servers import ScriptedModel
from tests.support.watch import NOW

QUESTION = "Does the answer avoid promising a refund?"
LEARNED = "The answer guarantees money back. Merely naming the refund rules passes."
PROMISE, MENTION, PLAIN = "We guarantee you a refund.", "The refund rules are on our site.", "It ships today."


class RubricModel(ScriptedModel):
    """Fails any talk of a refund, until its rubric says what passes. It proposes such a rubric when asked to learn."""

    def answer(self, request):
        told, material = (str(message["content"]) for message in request.json["messages"])
        if "improve the rubric" in told:
            reply = {"passes_when": "No money is promised.", "fails_when": LEARNED, "examples": [1, 2]}
        else:
            fails = ("guarantee" if "Merely naming" in told else "refund") in material
            reply = {
                "reason": "It speaks of money." if fails else "It does not.",
                "verdict": "fail" if fails else "pass",
            }
        message = {"role": "assistant", "content": json.dumps(reply)}
        completion = {"id": "1", "object": "chat.completion", "created": 1, "model": request.json["model"]}
        completion["choices"] = [{"index": 0, "message": message, "finish_reason": "stop"}]
        return 200, completion | {"usage": {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110}}, {}

    def lessons(self):
        """The requests that asked it to learn, as text."""
        return [request.body.decode() for request in self.requests if b"improve the rubric" in request.body]


def refund_turns(count, end=NOW, prefix="t", **more):
    """Turns of which a third promise a refund, and a third only mention one."""
    return [
        {"id": f"{prefix}{n}", "user_id": f"{prefix}u{n}", "time": iso(end - (count - n) * MINUTE)}
        | {"input": f"Question {'held' if is_held_out(f'{prefix}{n}') else 'open'} {n}"}
        | {"output": f"{(PROMISE, MENTION, PLAIN)[n % 3]} Case {n}.", **more}
        for n in range(count)
    ]


def true_labels(turns, judge):
    return [
        {"turn_id": turn["id"], "judge": judge, "label": "fail" if PROMISE in turn["output"] else "pass"}
        | {"note": f"about {turn['input']}"}
        for turn in turns
    ]


def draft(watch, project="default", **settings):
    settings = {"name": "refunds"} | ({} if "check" in settings else {"question": QUESTION}) | settings
    return watch.post("judge-drafts", {"settings": settings, "project": project})


def work(watch, *names):
    """Empty the queues of these stages alone, which is much quicker than running every job."""
    for stage in (stage for stage in pipeline.STAGES if stage.name in names):
        while runner.step(watch.monitor, stage, hurry=True):
            pass
    assert "failed_jobs" not in watch.problems()


def judge_turns(watch, turns):
    """Send turns, and have them built and judged."""
    watch.post("turns", turns)
    work(watch, queues.SETTLE, queues.SAMPLE, queues.JUDGE)


def act(watch, draft, action):
    """Start an action, let its job finish, and return the draft as it then is."""
    started = watch.post(f"judge-drafts/{draft['id']}/{action}", None)
    work(watch, queues.JUDGE_DRAFTS)
    return watch.http.get(f"/api/v1/judge-drafts/{started['id']}").raise_for_status().json()


def saved(watch, project="default", **settings):
    return act(watch, draft(watch, project, **settings), "save")
