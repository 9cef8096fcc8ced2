from tests.support.traffic import shop_turns

JUDGES = [{"name": "right", "question": "Is it right?"}]


def test_flagged_turns_are_all_judged_and_weighted_back(open_watch, database_url, model_server):
    watch = open_watch(database_url=database_url, models=model_server.models, judges=JUDGES, sampling={"rate": 0.25})
    bad = {"output": "WRONG", "feedback": [{"name": "thumbs", "value": 0}]}
    turns = shop_turns(200, lambda *_: 0)
    watch.ingest([turn | (bad if i % 10 == 0 else {}) for i, turn in enumerate(turns)])
    row = watch.rate("right")
    assert len(watch.items("turns", judge="right", verdict="fail")) == 20
    assert row["n"] < 100
    assert row["low"] < 0.9 < row["high"]


def test_an_outage_delays_verdicts_and_loses_none(open_watch, model_server):
    watch = open_watch(models=model_server.models, judges=JUDGES, sampling={"rate": 1})
    model_server.answer = lambda _: (503, {}, {})
    watch.ingest(list(shop_turns(3, lambda *_: 0)))
    assert watch.rate("right")["pending"] == 3
    del model_server.answer
    watch.tick(120)
    watch.run()
    assert watch.rate("right")["n"] == 3
