"""How well a model groups model-labelled failures: `python -m tests.benchmarks.failure_grouping --help`.

The product runs as it would live. A stand-in judge gives each turn's recorded reason, and only the grouping calls go
to the model under test. With `--exchange DIR`, that is whoever answers files: each request is written to
`DIR/request-NNN.json`, its reply is read from `DIR/reply-NNN.txt`, and `DIR/done` marks the end.
"""

import argparse
import json
import random
import tempfile
import time
from collections import Counter
from contextlib import ExitStack, closing
from pathlib import Path

from monitor.core.clock import SECOND, iso
from tests.support.needs import SHARED
from tests.support.servers import ScriptedModel
from tests.support.watch import NOW, Watch

LARGEST_GROUPS, PURE, HOLDS = 30, 0.7, 1 / 3


class FileExchange(ScriptedModel):
    """Writes each request to a file, and waits for the file with its reply. A repeated request reuses its number."""

    def __init__(self, folder):
        super().__init__()
        self.folder, self.numbers = folder, {}
        folder.mkdir(parents=True, exist_ok=True)

    def answer(self, request):
        number = self.numbers.setdefault(request.body, len(self.numbers) + 1)
        asked, self.reply_file = self.folder / f"request-{number:03}.json", self.folder / f"reply-{number:03}.txt"
        text = json.dumps(request.json, ensure_ascii=False, indent=1)
        if not asked.exists() or asked.read_text() != text:
            self.reply_file.unlink(missing_ok=True)  # It answered another question, in an earlier run.
            asked.with_suffix(".tmp").write_text(text)
            asked.with_suffix(".tmp").rename(asked)
        return super().answer(request)

    def reply(self, prompt):
        size = 0
        while not size or self.reply_file.stat().st_size != size:  # Until it is there, and no longer growing.
            size = self.reply_file.stat().st_size if self.reply_file.exists() else 0
            time.sleep(0.5)
        return self.reply_file.read_text()


def b_cubed(truth, found):
    """Precision, recall and F1. Every one-off, and every failure left ungrouped, is a group of its own."""
    both, true_sizes, found_sizes = Counter(zip(truth, found, strict=True)), Counter(truth), Counter(found)
    precision = sum(size**2 / found_sizes[group] for (_, group), size in both.items()) / len(truth)
    recall = sum(size**2 / true_sizes[mode] for (mode, _), size in both.items()) / len(truth)
    return precision, recall, 2 * precision * recall / (precision + recall)


def owners(truth, found):
    """The true modes for which one of the largest groups is mostly that mode, and holds a good part of it."""
    both, true_sizes = Counter(zip(truth, found, strict=True)), Counter(truth)
    largest = dict(Counter(found).most_common(LARGEST_GROUPS))
    return {
        mode
        for (mode, group), size in both.items()
        if true_sizes[mode] > 1 and size >= PURE * largest.get(group, len(truth)) and size >= HOLDS * true_sizes[mode]
    }


def run(rows, model):
    """Returns each failing row's modes, the modes, and the status's problems."""
    reasons = {f"case-{number:04}": row["reason"] for number, row in enumerate(rows) if row["mode"] != "healthy"}

    def judge(prompt):
        reason = next((reason for id_, reason in reasons.items() if id_ in prompt), None)
        return json.dumps({"reason": reason or "fine", "verdict": "fail" if reason else "pass"})

    turns = [
        {
            "id": f"case-{number:04}",
            "time": iso(NOW - (len(rows) - number) * 10 * SECOND),
            "user_id": f"u{number}",
            "input": row["input"],
            "output": row["output"],
            "metadata": {"case": f"case-{number:04}"},
        }
        for number, row in enumerate(rows)
    ]
    with ExitStack() as stack:
        judging, folder = stack.enter_context(ScriptedModel()), stack.enter_context(tempfile.TemporaryDirectory())
        judging.reply = judge
        config = {
            "models": judging.models | {"grouping": model | {"timeout_seconds": 10**6}},
            "judges": [{"name": "acceptable", "question": "Is the answer acceptable?", "reads": ["metadata"]}],
            "sampling": {"rate": 1, "max_calls_per_day": 10**5},
            "failure_modes": {"model": "grouping"},
            "alerts": {"topics": False},
        }
        watch = stack.enter_context(closing(Watch(Path(folder), **config)))
        watch.ingest(turns)
        modes = {turn["id"]: turn["failure_modes"] for turn in watch.items("turns") if turn["id"] in reasons}
        return modes, watch.items("failure-modes"), watch.problems()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--exchange", type=Path, help="the folder of requests and replies")
    parser.add_argument("--model", help="or a model, such as openai:NAME")
    parser.add_argument("--base-url")
    parser.add_argument("--rows", type=int, help="use only this many of the shuffled rows")
    options = parser.parse_args()
    rows = [json.loads(line) for line in (SHARED / "data/chat/failure_modes.jsonl").read_text().splitlines()]
    random.Random(0).shuffle(rows)
    rows = rows[: options.rows]
    with ExitStack() as stack:
        if options.exchange:
            exchange = stack.enter_context(FileExchange(options.exchange))
            stack.callback((options.exchange / "done").touch)
        model = (
            exchange.models["default"] if options.exchange else {"model": options.model, "base_url": options.base_url}
        )
        modes, records, problems = run(rows, model)
    labels = {id_: rows[int(id_.removeprefix("case-"))]["mode"] for id_ in modes}
    truth = [id_ if label == "one_off" else label for id_, label in labels.items()]
    found = [modes[id_][0] if modes[id_] else id_ for id_ in labels]
    for record in records:
        print(f"{record['count']:4} {record['title']}")
    print(f"{len(truth)} failures, {sum(not own for own in modes.values())} in no mode")
    print(f"{len(owners(truth, found))} of {len(set(labels.values()) - {'one_off'})} modes own a group")
    print("B-cubed precision {:.3f}, recall {:.3f}, F1 {:.3f}".format(*b_cubed(truth, found)))
    if options.exchange:
        print(f"{len(exchange.numbers)} grouping calls")
    for problem in problems.values():
        print("problem:", problem)


if __name__ == "__main__":
    main()
