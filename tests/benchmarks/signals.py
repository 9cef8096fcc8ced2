"""How right the signals are on public data: `python -m tests.benchmarks.signals [LABELLED.jsonl]`.

A labelled file holds `{messages, signals}`, where `signals` is what the second user message shows about the first
answer. It goes through a whole monitor, scrubber included, and only totals are printed.
"""

import sys
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from monitor.training.signals.corpus import NAMES, exchanges, is_for_training, records, shown_by
from tests.support.needs import SHARED
from tests.support.watch import Watch

ESCALATION_INTENTS = ("contact_human_agent", "CHAT_WITH_AGENT", "CHAT_WITH_AN_AGENT")


def scores(pairs):
    """Of (labelled, raised) pairs."""
    labelled, raised = (sum(side) for side in zip(*pairs, strict=True))
    hits = sum(a and b for a, b in pairs)
    precision, recall, f1 = hits / max(1, raised), hits / labelled, 2 * hits / (labelled + raised)
    return f"precision {precision:.2f}, recall {recall:.2f}, F1 {f1:.2f} ({labelled} of {len(pairs)} labelled so)"


def share_raised(found):
    shares = ", ".join(f"{name} {sum(name in own for own in found) / len(found):.1%}" for name in NAMES.values())
    return f"{sum(map(bool, found)) / len(found):.1%} of {len(found):,} ({shares})"


def labelled_file(path):
    rows = records(path)
    with TemporaryDirectory() as folder, closing(Watch(Path(folder))) as watch:
        for i, row in enumerate(rows):
            (first, answer, second), last = exchanges(row["messages"])[0], row["messages"][-1]["content"]
            texts = [{"input": first, "output": answer}, {"input": second, "output": last}]
            watch.post("turns", [own | {"id": f"{i}:{n}", "session_id": str(i)} for n, own in enumerate(texts)])
        watch.run()
        found = {turn["id"]: turn["signals"] for turn in watch.items("turns")}
    for name in NAMES.values():
        print(f"{name}: {scores([(name in row['signals'], name in found[f'{i}:0']) for i, row in enumerate(rows)])}")


def public_sets():
    def read(name):
        return records(SHARED / f"data/{name}.jsonl")

    def shown_in(chat):
        return [shown_by(*texts) for texts in exchanges(chat["messages"])]

    star, mtrag = ([x for x in read(f"conversations/{n}") if not is_for_training(x)] for n in ("star", "mtrag_un"))
    in_star = [(chat["labels"]["user_annoyed"], shown_in(chat)) for chat in star]
    print("STAR, turns that raise any:", share_raised([own for _, found in in_star for own in found]))
    follow_ups = [shown_in(chat)[-1] for chat in mtrag if chat["labels"]["last_user_turn"] == "follow-up"]
    print("MTRAG, follow-ups that raise any:", share_raised(follow_ups))
    annoyed = [(label, any("frustration" in own for own in found)) for label, found in in_star if label is not None]
    print("STAR, frustration against an annoyed user:", scores(annoyed))
    abusive = [
        (label, "frustration" in shown_by("", "", [x for x in chat["messages"] if x["role"] == "user"][-1]["content"]))
        for chat in read("conversations/convabuse")
        if (label := chat["labels"]["last_user_abusive"]) is not None
    ]
    print("ConvAbuse, frustration against abuse:", scores(abusive))
    for name in ("hint3_en", "bitext_support_en"):
        rows = [row for row in read(f"intents/{name}") if not is_for_training(row)]
        rows = [row for row in rows if row["intent"] != "contact_customer_service"]
        pairs = [(row["intent"] in ESCALATION_INTENTS, "escalation" in shown_by("", "", row["text"])) for row in rows]
        print(f"{name}, escalation against asking for an agent:", scores(pairs))
    for name in ("cast_en", "sts16_questions_en"):
        pairs = [(row["label"], "rephrase" in shown_by(row["a"], "", row["b"])) for row in read(f"pairs/{name}")]
        print(f"{name}, rephrase against the same meaning, with no answer between:", scores(pairs))


if __name__ == "__main__":
    labelled_file(sys.argv[1]) if sys.argv[1:] else public_sets()
