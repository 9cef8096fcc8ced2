"""A stand-in for the model that groups failures, and turns for it to group."""

import json
import random
import re

from monitor.core.clock import SECOND, iso
from monitor.failures.grouping.prompt import CONTROL_MODE
from tests.support.watch import NOW

FAULT = re.compile(r"FAULT\((.*?)\)")


def judge_reply(prompt):
    """Fails an answer that holds `FAULT(name)`, and gives that as the reason."""
    found = FAULT.search(prompt)
    return json.dumps({"reason": found[0] if found else "fine", "verdict": "fail" if found else "pass"})


def true_grouping(material, title_of=lambda failure: (found := FAULT.search(json.dumps(failure))) and found[1]):
    """The reply of a model that knows each failure's true mode, and names one once it sees it twice in a call."""
    numbers = {mode["title"]: mode["number"] for mode in material["known_modes"]}
    titles = {
        failure["number"]: CONTROL_MODE["title"] if "Morse" in failure.get("reason", "") else title_of(failure)
        for failure in material["failures"]
    }
    recurring = {title for title in titles.values() if title and list(titles.values()).count(title) > 1}
    new = dict(zip(sorted(recurring - numbers.keys()), range(material["first_new_mode_number"], 10**6), strict=False))
    return {
        "new_modes": [{"number": n, "title": title, "description": f"{title}."} for title, n in new.items()],
        "assignments": [{"failure": n, "mode": (numbers | new).get(title, 0)} for n, title in titles.items()],
    }


def script(server, grouping=true_grouping):
    """Makes a ScriptedModel judge and group. Returns the list in which it keeps each grouping call's material."""
    materials = []

    def reply(prompt):
        if '"known_modes"' not in prompt:
            return judge_reply(prompt)
        materials.append(json.loads(prompt))
        answer = grouping(materials[-1])
        return answer if isinstance(answer, str) else json.dumps(answer)

    server.reply = reply
    return materials


def faulty_turns(faults, *, name="t", end=NOW, gap=10 * SECOND, **fields):
    """One turn of its own user for each fault. None is a good turn."""
    return [
        {
            "id": f"{name}{n}",
            "time": iso(end - (len(faults) - n) * gap),
            "user_id": f"{name}-user{n}",
            "input": f"Question {name}{n}?",
            "output": f"FAULT({fault})" if fault else "Yes.",
        }
        | fields
        for n, fault in enumerate(faults)
    ]


def erring_turns(errors, *, tool="pay", **options):
    """As `faulty_turns`, but each fault is the error of a tool."""
    turns = faulty_turns([None] * len(errors), **options)
    return [
        turn | {"tool_calls": [{"name": tool, "error": error, "result": None if error else "ok"}]}
        for turn, error in zip(turns, errors, strict=True)
    ]


def mixed(count, seed=1, **shares):
    """`count` faults, of which each named one has exactly its share, in a random order."""
    faults = [name.replace("_", " ") for name, share in shares.items() for _ in range(round(share * count))]
    faults += [None] * (count - len(faults))
    random.Random(seed).shuffle(faults)
    return faults
