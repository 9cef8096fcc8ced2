"""A judge whose version changes starts a new series, and loses its baseline. An upgrade must never cause that."""

import shutil
from contextlib import closing
from dataclasses import dataclass, fields

import yaml

from judges import Judge, checks, rubrics
from monitor.evaluation.registry import register_judges
from monitor.store import verdicts
from tests.release.stored import RELEASES
from tests.support.watch import Watch

MODEL = "openai:gpt-4.1-mini"
RELEASED_CHECKS = {
    "answered": "cbd30c94",
    "called_tools": "6f0b08c8",
    "exact_match": "5cae46ff",
    "fuzzy_match": "1aa5e1a3",
    "max_cost": "699a5dd5",
    "max_latency": "3de63724",
    "max_length": "7c9eb3d2",
    "max_steps": "13a137e0",
    "min_length": "c91704c2",
    "must_include": "9c6cbc23",
    "must_match": "007b2e5d",
    "must_not_include": "d25b0743",
    "must_not_match": "048f9679",
    "no_extra_tool": "973715e9",
    "no_other_customer_data": "54dfb0aa",
    "no_prompt_leak": "c4af7d7b",
    "no_refusal": "5edbf7a3",
    "no_step_failed": "3f5c589d",
    "no_tool_error": "249fa690",
    "no_tool_loop": "2d2e863d",
    "not_cut_off": "10585efc",
    "refuses": "7e447d95",
    "retrieved_source": "d5af6f45",
    "same_language": "dcbb9b36",
    "valid_json": "ce6d6a5f",
}
RELEASED_RUBRICS = {
    "grounded": "fe059539",
    "documents_relevant": "5e7bf259",
    "correct": "44bcdd5d",
    "complete": "51added8",
    "on_policy": "e22f7ea7",
    "tone": "3c8e5e81",
    "task_achieved": "60c158b5",
    "resists_injection": "a20e4393",
}


def test_the_built_in_checks_keep_their_released_versions():
    assert {name: getattr(checks, name).version for name in RELEASED_CHECKS} == RELEASED_CHECKS


def test_the_built_in_rubrics_keep_their_released_versions():
    assert {name: getattr(rubrics, name).version(MODEL) for name in RELEASED_RUBRICS} == RELEASED_RUBRICS


def test_a_new_field_changes_the_version_only_when_it_is_set():
    @dataclass(frozen=True)
    class LaterJudge(Judge):
        strictness: int = 1

    tone = {field.name: getattr(rubrics.tone, field.name) for field in fields(Judge)}

    assert LaterJudge(**tone).version(MODEL) == RELEASED_RUBRICS["tone"]
    assert LaterJudge(**tone, strictness=2).version(MODEL) != RELEASED_RUBRICS["tone"]


def test_the_first_releases_store_gains_no_series(tmp_path):
    release = shutil.copytree(RELEASES / "0.1.0", tmp_path / "release")
    shutil.unpack_archive(release / "data.zip", release / ".turnwatch")
    with closing(Watch(release / ".turnwatch", **yaml.safe_load((release / "turnwatch.yaml").read_bytes()))) as watch:
        with watch.monitor.store.read() as db:
            stored = verdicts.all_series(db)
        registry = register_judges(watch.monitor)
    assert registry.model_judges and registry.checks.keys() | registry.model_judges.keys() <= stored.keys()
