"""Optional: each tool's own loader reads its export. A variable names the Python or the program that has the tool."""

import json
import os
import subprocess

import pytest

from tests.support.tricky_cases import CASES, TEMPLATES

QUIET = {
    "DEEPEVAL_TELEMETRY_OPT_OUT": "1",
    "RAGAS_DO_NOT_TRACK": "true",
    "PROMPTFOO_DISABLE_TELEMETRY": "1",
    "PROMPTFOO_DISABLE_UPDATE": "1",
    "PROMPTFOO_DISABLE_REMOTE_GENERATION": "1",
}
LOADERS = {
    "deepeval": "from deepeval.dataset import EvaluationDataset as D; d = D(); d.add_goldens_from_json_file(path);"
    "inputs = [golden.input for golden in d.goldens]",
    "ragas": "from ragas import EvaluationDataset as D; inputs = [sample.user_input for sample in D.from_jsonl(path)]",
    "inspect": "from inspect_ai.dataset import json_dataset;"
    "inputs = [s.input if isinstance(s.input, str) else s.input[-1].text for s in json_dataset(path)]",
}


def run(tool, folder, *arguments):
    variable = f"TURNWATCH_TEST_{tool.upper()}"
    if not os.environ.get(variable):
        pytest.skip(f"optional: set {variable} to {'promptfoo' if tool == 'promptfoo' else 'a Python that has it'}")
    env = os.environ | QUIET | {"PROMPTFOO_CONFIG_DIR": str(folder)}
    return subprocess.run([os.environ[variable], *arguments], cwd=folder, env=env, capture_output=True, text=True)


@pytest.mark.parametrize("tool", LOADERS)
def test_the_tool_loads_its_export(export, tmp_path, tool):
    path = export(tool, "cases.json" if tool == "deepeval" else "cases.jsonl")
    ran = run(tool, tmp_path, "-c", f"import json; path = {path.name!r}; {LOADERS[tool]}; print(json.dumps(inputs))")
    assert ran.returncode == 0, ran.stderr
    inputs = json.loads(ran.stdout.splitlines()[-1])
    assert (inputs[: len(TEMPLATES)], len(inputs)) == (TEMPLATES, len(CASES))


def test_promptfoo_runs_its_export_and_text_stays_text(export, tmp_path):
    export("promptfoo", "tests.yaml")
    config = {"prompts": ["{{input}}", "Chat: {{messages}}"], "providers": ["echo"], "tests": "file://tests.yaml"}
    (tmp_path / "promptfooconfig.yaml").write_text(json.dumps(config))
    ran = run("promptfoo", tmp_path, "eval", "--no-cache", "--output", "results.json")
    assert (tmp_path / "results.json").exists(), ran.stdout + ran.stderr
    results = json.loads((tmp_path / "results.json").read_text())["results"]["results"]
    plain, chats = ({r["testCase"]["description"]: r for r in results if r["promptIdx"] == n} for n in (0, 1))
    assert [plain[f"text-{n}"]["response"]["output"] for n in range(len(TEMPLATES))] == TEMPLATES
    assert [id_ for id_, result in plain.items() if not result["success"]] == ["broken"]
    assert json.loads(chats["chat"]["response"]["output"][6:])[1]["content"] == "Find W1 {{ env.HOME }}"
