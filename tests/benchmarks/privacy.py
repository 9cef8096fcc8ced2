"""How much the scrubber finds and how fast: `python -m tests.benchmarks.privacy [accuracy|sources|addresses|speed]`.

It prints totals only, so that whoever tunes the scrubber need not read what measures it. `sources` trains a classifier
without each labelled set in turn. It and `addresses` need the `train` extra.
"""

import re
import sys
import time
from collections import Counter
from pathlib import Path
from unittest.mock import patch

from monitor.config.privacy import PrivacyConfig
from monitor.privacy.names.classifier import NameClassifier
from monitor.privacy.scrubber import Scrubber
from monitor.training.names.datasets import MEASURED_ONLY, NAME_SETS, read, split_of
from tests.support.adversarial import ADVERSARIAL
from tests.support.needs import SHARED

IDENTIFIERS = ("ADDRESS", "CREDIT_CARD", "EMAIL", "IBAN", "IP_ADDRESS", "PHONE", "US_SSN")
LOCALES = """cs_CZ da_DK de_AT de_DE en_AU en_CA en_IE en_IN en_NZ es_ES es_MX fi_FI fr_FR hu_HU it_IT nl_NL no_NO pl_PL
    pt_BR pt_PT ro_RO sv_SE"""
AROUND_AN_ADDRESS = [
    ("My address is ", ""),
    ("Please send it to ", ". Thanks"),
    ("New details:\n", "\n\nCan you update them?"),
    ("Is ", " in your delivery area?"),
]


def new_scrubber():
    return Scrubber(PrivacyConfig(), b"benchmark" * 4)


def letters(text, start, end):
    return {place for place in range(start, end) if text[place].isalnum()}


def is_removed(row, span, findings):
    """Wholly, under any type."""
    removed = {place for finding in findings for place in range(finding.start, finding.end)}
    return letters(row["text"], span["start"], span["end"]) <= removed


def written_messages():
    """Yield the rows of `privacy_messages.txt`, in the schema of the labelled sets."""
    for line in Path(__file__).with_name("privacy_messages.txt").read_text(encoding="utf-8").splitlines():
        if line.startswith("="):
            _, kind, language = line.split()
        elif not line.startswith("#"):
            text, spans = "", []
            for number, piece in enumerate(re.split(r"\[\[|]]", line)):
                if number % 2:
                    spans.append({"start": len(text), "end": len(text + piece), "type": "PERSON"})
                text += piece
            yield {"text": text, "lang": language, "spans": spans, "kind": kind}


def chat(scrubber, rows):
    total, right = Counter(), Counter()
    for row in rows:
        _, findings = scrubber.findings(row["text"])
        outcomes = [(span["type"], is_removed(row, span, findings)) for span in row["spans"]]
        for kind, is_right in outcomes or [(f"{row.get('kind', 'benign')}, unaltered", not findings)]:
            total[kind, row["lang"]] += 1
            right[kind, row["lang"]] += is_right
    for kind in sorted({kind for kind, _ in total}):
        print(kind, *(f"{lang} {right[kind, lang]}/{total[kind, lang]}" for lang in ("en", "ru", "uk")), sep=" | ")


def unread_rows(name):
    return [row for row in read(SHARED / f"data/{name}.jsonl") if split_of(row) == "test"]


def names_removed(scrubber, rows):
    total = removed = flagged = hits = 0
    for row in rows:
        _, findings = scrubber.findings(row["text"])
        # Taiga labels its masked @mentions as people. They are not names.
        people = [span for span in row["spans"] if span["type"] == "PERSON"]
        names = [span for span in people if row["text"][span["start"]] != "@"]
        total += len(names)
        removed += sum(is_removed(row, span, findings) for span in names)
        for finding in findings:
            if finding.type == "PERSON" and row["text"][finding.start - 1 : finding.start] != "@":
                flagged += 1
                hits += any(span["start"] < finding.end and finding.start < span["end"] for span in people)
    return f"{removed / total:.0%} of {total} removed, precision {hits / flagged:.0%}"


def held_out(scrubber, name):
    rows = unread_rows(f"pii/{name}")
    lowered = [row | {"text": row["text"].lower()} for row in rows if len(row["text"].lower()) == len(row["text"])]
    print(f"{name}: {names_removed(scrubber, rows)}; in lower case {names_removed(scrubber, lowered)}", flush=True)


def sources():
    from monitor.training.names.encoding import encode
    from monitor.training.names.train import ALL_SPLITS, train

    encoded = encode(SHARED / "data", ALL_SPLITS)
    for name in NAME_SETS:
        classifier = NameClassifier(train(encoded, leave_out=name))
        with patch("monitor.privacy.names.finder.load_classifier", return_value=classifier):
            held_out(new_scrubber(), name)


def identifiers(scrubber):
    """Patterns find these, so no training can have seen them."""
    total, right = Counter(), Counter()
    for row in unread_rows("pii/presidio_synth_en"):
        _, findings = scrubber.findings(row["text"])
        spans = [span for span in row["spans"] if span["type"] in IDENTIFIERS]
        total.update(span["type"] for span in spans)
        right.update(span["type"] for span in spans if is_removed(row, span, findings))
    print("presidio_synth_en:", ", ".join(f"{kind} {right[kind]}/{total[kind]}" for kind in sorted(total)))


def addresses():
    """Made-up addresses of 22 locales, 20 of each, on one line and on several. It needs Faker."""
    from faker import Faker

    scrubber, removed = new_scrubber(), Counter()
    for locale in LOCALES.split():
        (fake := Faker(locale)).seed_instance(2026)
        for number in range(20):
            address = fake.address().replace("\n", ", " if number < 10 else "\n")
            before, after = AROUND_AN_ADDRESS[number % 4]
            _, findings = scrubber.findings(text := before + address + after)
            span = {"start": len(before), "end": len(before + address)}
            removed[locale] += is_removed({"text": text}, span, findings)
    print(f"addresses: {removed.total()} of {20 * len(removed)};", dict(removed))


def left_alone(scrubber, name):
    """These sets have no labels, so a text that holds a real name counts as altered too."""
    texts = {row.get("text") or row["a"] for row in unread_rows(name)}
    print(f"{name}: {sum(scrubber.text(text) == text for text in texts) / len(texts):.1%} of {len(texts)} left alone")


def accuracy():
    scrubber = new_scrubber()
    chat(scrubber, written_messages())
    print()
    chat(scrubber, read(SHARED / "data/chat/pii.jsonl"))
    identifiers(scrubber)
    for name in MEASURED_ONLY:
        held_out(scrubber, name)
    for name in ("pairs/sts16_questions_en", "pairs/mqr_rewrites_en", "intents/banking77_en", "intents/hint3_en"):
        left_alone(scrubber, name)


def rate(scrub, texts):
    started = time.process_time()
    for text in texts:
        scrub(text)
    return sum(len(text.encode()) for text in texts) / 1000 / (time.process_time() - started)


def stock_presidio(texts):
    import spacy
    import tldextract
    from presidio_analyzer import AnalyzerEngine

    if not spacy.util.is_package("en_core_web_lg"):
        return "not measured; install spaCy's en_core_web_lg"
    tldextract.extract = tldextract.TLDExtract(suffix_list_urls=(), cache_dir=None)
    engine = AnalyzerEngine()
    engine.analyze("Write to ann@example.com", "en")
    return f"{rate(lambda text: engine.analyze(text, 'en'), texts):.1f} KB/s"


def speed():
    chats = [
        chat for name in ("star", "tau_airline_gpt4o") for chat in read(SHARED / f"data/conversations/{name}.jsonl")
    ]
    said = (m["content"] for chat in chats for m in chat["messages"] if m["role"] in ("user", "assistant"))
    english = list(dict.fromkeys(filter(None, said)))
    names = ("intents/hwu20_ru", "intents/brighter_anger_ru", "intents/brighter_anger_uk")
    cyrillic = list(dict.fromkeys(row["text"] for name in names for row in read(SHARED / f"data/{name}.jsonl")))
    scrubber = new_scrubber()
    scrubber.text("Ann, ann@example.com, +44 20 7946 0958")
    print(f"distinct English chat: {rate(scrubber.text, english):.0f} KB/s; stock:", stock_presidio(english[::20]))
    print(f"distinct Russian and Ukrainian: {rate(scrubber.text, cyrillic):.0f} KB/s")
    for name, make in ADVERSARIAL.items():
        small, large = (rate(new_scrubber().text, [make(size)]) for size in (100_000, 1_000_000))
        print(f"{name}: {small:.0f} KB/s at 100,000 characters, {large:.0f} at a million")


if __name__ == "__main__":
    for part in sys.argv[1:] or ["accuracy", "speed"]:
        {"accuracy": accuracy, "sources": sources, "addresses": addresses, "speed": speed}[part]()
