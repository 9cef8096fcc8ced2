import shutil
from contextlib import closing

import pytest
import yaml

from monitor.core.text.inflections import stems_of
from monitor.turns import search
from tests.release.stored import RELEASES
from tests.support.watch import Watch

FORMS = [
    "рахунок рахунку рахунки рахунків рахунком",
    "ошибка ошибки ошибок ошибкой ошибках",
    "деньги денег деньгами",
    "посилка посилці посилок посилкою посилки",
    "картка карток картці картку",
    "платіж платежу платежі платежів",
    "вартість вартості",
    "допомога допомозі допомогою",
    "письмо писем письма",
    "кошелек кошелька кошельке",
    "копейка копеек",
    "квиток квитка квитки",
    "гривня гривень гривні",
    "замовлення замовлень замовленням",
    "покупець покупця покупців",
    "delivery deliveries",
]


def found(watch, text, **query):
    return [turn["id"] for turn in watch.items("turns", search=text, **query)]


@pytest.mark.parametrize("line", FORMS)
def test_each_form_of_a_word_finds_the_others_and_no_other_word(line):
    every_word = " ".join(FORMS).split()
    for form in line.split():
        assert [word for word in every_word if word.startswith(tuple(stems_of(form)))] == line.split(), form


def test_one_box_finds_numbers_ids_and_contacts(watch_on_each):
    call = {"name": "find", "arguments": {"orders": [{"id": "ORD-77801"}], "reference": 5512}}
    turns = {
        "text": {"input": "Where is order #W10452?"},
        "longer": {"input": "Where is order 104529?"},
        "tool": {"tool_calls": [call]},
        "metadata": {"metadata": {"order": "A-66120"}},
        "gave": {"input": "I am ann@example.com, +44 20 7946 0958", "session_id": "chat-1"},
        "later": {"session_id": "chat-1"},
        "alone": {"input": "Write to bob@example.com"},
        "user": {"user_id": "eve@example.com"},
        "other-user": {"user_id": "customer-9"},
    }
    watch_on_each.ingest([{"id": id_, "input": "Hi", "output": "OK"} | turn for id_, turn in turns.items()])
    watch_on_each.ingest([{"id": "elsewhere", "project": "other", "session_id": "chat-1", "input": "Hi"}])
    expected = {
        "10452": ["text"],
        "#W10452": ["text"],
        "ORD-77801": ["tool"],
        "5512": ["tool"],
        "66120": ["metadata"],
        "Ann@Example.com": ["gave", "later"],
        "+442079460958": ["gave", "later"],
        "bob@example.com": ["alone"],
        "eve@example.com": ["user"],
        "customer-9": ["other-user"],
        "chat-1": ["gave", "later", "elsewhere"],
        "later": ["later"],
        "nobody@example.com": [],
    }
    assert {text: found(watch_on_each, text) for text in expected} == expected


def test_turns_of_the_first_release_are_found_and_erased_before_during_and_after_the_upgrade(tmp_path, monkeypatch):
    shutil.unpack_archive(RELEASES / "0.1.0/data.zip", tmp_path)
    settings = yaml.safe_load((RELEASES / "0.1.0/turnwatch.yaml").read_bytes())
    monkeypatch.setattr(search, "UPGRADE_BATCH", 100)
    with closing(Watch(tmp_path, **settings)) as watch:
        everything = found(watch, "order")
        assert everything
        assert "a" in found(watch, "замовлень")
        watch.post("forget", {"session": "s2"})
        while search.upgrade_index(watch.monitor):
            assert found(watch, "order") == everything
        assert found(watch, "order") == everything
        assert "a" not in found(watch, "замовлень")
        with watch.monitor.store.write() as db:
            db.exec_driver_sql("INSERT INTO search (search) VALUES ('integrity-check')")


def test_either_ukrainian_g_finds_the_other(watch):
    watch.ingest([{"id": "hard", "input": "Сорочка з ґудзиками"}, {"id": "soft", "input": "Відірвався гудзик"}])
    for word in ("гудзиками", "ґудзик"):
        assert {turn["id"] for turn in watch.items("turns", search=word)} == {"hard", "soft"}
