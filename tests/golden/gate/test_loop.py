import random
import threading

from exporters import read_cases
from tests.support.in_process import turnwatch
from tests.support.traffic import shop_turns

JUDGES = [{"name": "no_promises", "check": "must_not_include", "phrases": ["guaranteed refund"]}]


def mended(request):
    return "I will look into it."


def bad(request):
    return "You have a guaranteed refund." if "billing" in request["input"] else mended(request)


def test_a_bad_release_alerts_is_harvested_and_cannot_come_back(open_watch, gate, tmp_path):
    settings = {"data_dir": "data", "judges": JUDGES, "harvest": {"holdout": 0}}
    watch = open_watch(judges=JUDGES)
    turns = enumerate(shop_turns(600, lambda *_: 0))
    releases = ((turn, bad if number >= 500 else mended) for number, turn in turns)
    watch.ingest([turn | {"output": release(turn), "release": release.__name__} for turn, release in releases])
    alerts = {alert["kind"]: alert for alert in watch.items("alerts")}
    assert set(alerts) == {"drop", "new_failure_mode"}
    assert alerts["drop"]["suspects"][:2] == [{"tag": "billing"}, {"release": "bad"}]

    (tmp_path / "turnwatch.yaml").write_text(str(settings))
    assert turnwatch(tmp_path, "harvest").code == 0
    assert [case.known_failure for case in read_cases(tmp_path / "golden.jsonl")] == [True]
    assert gate(None, bad, "--promote").code == 0
    assert "nonsense answer would pass it too" in gate(None, mended, "--promote").stdout
    (case,) = read_cases(tmp_path / "golden.jsonl")
    assert gate(None, mended, "--promote", "--case", case.id).code == 0
    assert [case.known_failure for case in read_cases(tmp_path / "golden.jsonl")] == [False]
    assert gate(None, bad).code == 1


def test_an_unchanged_application_with_flaky_cases_seldom_fails(gate):
    cases = [{"id": str(n), "input": "Hi", "must_include": ["yes"], "tags": [f"tag{n % 8}"]} for n in range(100)]
    coins, lock = {str(n): random.Random(n) for n in range(5)}, threading.Lock()

    def flaky(request):
        with lock:
            return "no" if request["id"] in coins and coins[request["id"]].random() < 0.5 else "yes"

    codes = []
    for _ in range(60):
        gate(cases, flaky, "--save", "baseline.json")
        codes.append(gate(None, flaky, "--baseline", "baseline.json").code)
    print(f"{sum(codes)} of {len(codes)} runs failed")
    assert sum(codes) <= 1
