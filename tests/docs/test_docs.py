import re
import shlex
import subprocess
import sys

import pytest
import yaml

from monitor.config import loading
from tests.docs import reference
from tests.docs.pages import PAGES, blocks
from tests.release.interface import offered
from tests.support.needs import ROOT

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def load(text, folder, monkeypatch):
    for name in loading.VARIABLE.findall(text):
        monkeypatch.setenv(name, f"https://example.com/{name.lower()}-long-enough-for-a-secret")
    for name in re.findall(r"[\w/]+\.(?:md|txt|pem|key)\b", text):
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text("Returns are free for 14 days.")
    (folder / "turnwatch.yaml").write_text(text, encoding="utf-8")
    return loading.load_config(folder / "turnwatch.yaml")


def write_files(page, folder):
    """A Python example whose first line names a file is saved under that name."""
    for code in blocks(page, "python"):
        if name := re.match(r"# (\w+\.py)\n", code):
            (folder / name[1]).write_text(code, encoding="utf-8")


@each_page
def test_settings_in_examples_are_valid(page, tmp_path, monkeypatch):
    write_files(page, tmp_path)
    for text in blocks(page, "yaml"):
        if not text.startswith("# .github"):
            assert load(text, tmp_path, monkeypatch).model_fields_set >= set(yaml.safe_load(text))


def test_the_starter_file_is_valid_with_all_of_it_uncommented(tmp_path, monkeypatch):
    text = re.sub(r"(?m)^#(?! \S)", "", (ROOT / "monitor/config/starter.yaml").read_text(encoding="utf-8"))
    assert len(load(text, tmp_path, monkeypatch).judges) == 9


def test_commands_and_flags_in_examples_exist():
    known = offered()
    for page in PAGES:
        for line in re.findall(r"(?m)(?:^|[`$] ?|\| |run: )(turnwatch [a-z][^`#|>\n]*)", page.read_text("utf-8")):
            words = shlex.split(line.removesuffix("\\"))
            is_nested = len(words) > 2 and not words[2].startswith("-") and f"command {' '.join(words[:3])}" in known
            command = " ".join(words[: 3 if is_nested else 2])
            wanted = {command, *(f"{command} {word}" for word in words if word.startswith("--"))}
            assert {name for name in wanted if f"command {name}" not in known} <= {f"{command} --help"}, page.name


@each_page
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)(?:#([^)]+))?\)", page.read_text(encoding="utf-8")):
        path = page.parent / target if target else page
        assert path.exists()
        if anchor:
            headings = re.findall(r"(?m)^#+ (.+)", path.read_text(encoding="utf-8"))
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def test_the_tests_that_the_architecture_page_names_exist():
    named = re.findall(r"`(tests/[\w/]+\.py)::(\w+)`", (ROOT / "docs/architecture.md").read_text(encoding="utf-8"))
    assert len(named) >= 6
    assert [name for file, name in named if f"def {name}(" not in (ROOT / file).read_text(encoding="utf-8")] == []


def test_the_pytest_example_passes(tmp_path):
    write_files(ROOT / "docs/judges.md", tmp_path)
    ran = subprocess.run([sys.executable, "-m", "pytest", "-q"], cwd=tmp_path, capture_output=True, text=True)
    assert ran.returncode == 0, ran.stdout


def test_the_configuration_reference_is_current():
    assert reference.PAGE.read_text(encoding="utf-8") == reference.page(), "run python -m tests.docs.reference"
