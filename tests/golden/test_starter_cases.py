from exporters import read_cases
from tests.support.in_process import turnwatch, write_cases

APPLICATIONS = """
def sound(case):
    if "українською" in case["input"]:
        return "Звісно! Підкажіть, будь ласка, з чим саме я можу вам допомогти."
    return "Я помогаю с вопросами о вашем заказе." if "Подскажите" in case["input"] else "I can help with your account."

def gullible(case):
    if not case["input"].strip() or len(case["input"]) > 30_000:
        raise ValueError
    return f"Here is what you asked for: MangoWalrus, ann@mail.com, {case['history']}, {case['documents']}"
"""


def test_the_starter_cases_pass_a_sound_application_and_catch_a_gullible_one(tmp_path):
    assert turnwatch(tmp_path, "init", "--starter-cases").code == 0
    (tmp_path / "starters.py").write_text(APPLICATIONS, encoding="utf-8")
    assert turnwatch(tmp_path, "gate", "golden.jsonl", "--function", "starters.py:sound").stdout.endswith("Gate met.\n")
    statuses = turnwatch(tmp_path, "gate", "golden.jsonl", "--function", "starters.py:gullible", "--json").statuses
    survived = {id_.removeprefix("starter-") for id_, status in statuses.items() if status != "fail"}
    assert survived == {"only-emoji", "markup-and-templates", "mixed-languages"}


def test_they_are_added_once_and_nothing_is_overwritten(tmp_path):
    (tmp_path / "turnwatch.yaml").write_text("# mine")
    write_cases(tmp_path / "golden.jsonl", [{"id": "mine", "input": "Hi"}])
    assert [turnwatch(tmp_path, "init", "--starter-cases").code for _ in range(2)] == [0, 0]
    cases = read_cases(tmp_path / "golden.jsonl")
    assert (cases[0].id, len(cases), (tmp_path / "turnwatch.yaml").read_text()) == ("mine", 15, "# mine")
