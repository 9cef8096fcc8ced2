import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from exporters import Case
from exporters.synthetic_pii import replay_of
from tests.support.in_process import turnwatch, write_cases

CASE = {
    "id": "a",
    "input": "I am <PERSON_3d70>_6136, <PHONE_0001>. Write to <EMAIL_ffff>, not <EMAIL_0001>",
    "turn_metadata": {"account": "<PERSON_3d70>_6136"},
    "tool_calls": [{"name": "find", "arguments": {"user": "<PERSON_3d70>_6136"}}],
    "must_include": "<PERSON_3d70>_6136",
}


@pytest.fixture
def replayed(tmp_path):
    def run(values):
        write_cases(tmp_path / "golden.jsonl", [CASE])
        (tmp_path / "values.yaml").write_text(values, encoding="utf-8")
        command = "tee request.json | sed 's/^/Got /'"
        return turnwatch(tmp_path, "gate", "golden.jsonl", "--command", command, "--values", "values.yaml")

    return run


@pytest.mark.parametrize(
    "person", ["PERSON: james_lee", "<PERSON_3d70>: james_lee", "PERSON_3d70: james_lee\nperson: other"]
)
def test_a_fixture_is_the_same_everywhere_and_stays_as_typed(replayed, tmp_path, person):
    assert replayed(f"{person}\nPHONE: +0380501\nemail: qa@shop.test\nUSER_ID: 007").code == 0
    request = json.loads((tmp_path / "request.json").read_text())
    assert request["input"].startswith("I am james_lee_6136, +0380501. Write to qa@shop.test, not customer")
    assert request["metadata"]["account"] == request["tool_calls"][0]["arguments"]["user"] == "james_lee_6136"
    assert request["user_id"] == "007"


def test_a_type_takes_a_list_and_a_whole_id_can_be_replaced(replayed, tmp_path):
    assert replayed("EMAIL: [a@shop.test, b@shop.test]\n<PERSON_3d70>_6136: staging-1").code == 0
    said = json.loads((tmp_path / "request.json").read_text())["input"]
    assert said.startswith("I am staging-1, ") and said.endswith("to a@shop.test, not b@shop.test")


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ("EMIAL: a", "line 1: expected a type, or a placeholder such as <EMAIL_3fa9>. Did you mean 'email'?"),
        ("EMAIL: a\nemail: b", "line 2: this type or placeholder is given twice"),
        ("EMAIL:", "line 1: expected a value"),
        ("EMAIL: {a: b}", "line 1: expected a value"),
        ("<EMAIL_0001>: [a, b]", "give one value"),
        ("EMAIL:a", "with a space after the colon"),
        ("EMAIL: [a", "not valid YAML"),
        ("[" * 5000, "not valid YAML"),
    ],
    ids=lambda text: text[:20],
)
def test_a_wrong_file_names_its_cause(replayed, values, message):
    ran = replayed(values)
    assert (ran.code, message in ran.stderr) == (2, True), ran.stderr


@given(st.text('"\\\n<>_1яZ$', min_size=1))
def test_any_value_is_replayed_as_it_is(value):
    replay = replay_of(Case.model_validate(CASE), {"PERSON": [value]})
    assert replay.case.turn_metadata == {"account": f"{value}_6136"}


def test_an_invented_name_inside_an_id_is_restored_for_the_judges():
    replay = replay_of(Case.model_validate(CASE))
    assert "<" not in replay.case.input and replay.restored(replay.case.input) == CASE["input"]
