"""Turns the judges that are kept in the store into judges that can run."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace

import yaml

from judges import Example, Judge
from judges.version import version_of
from monitor.config import Config
from monitor.config.judge_settings import JudgeSettings
from monitor.config.judges import JudgeConfig
from monitor.core.errors import InputError
from monitor.core.judge_projects import applies_in
from monitor.core.projects import ALL_PROJECTS, Projects
from monitor.evaluation.configured_judges import ConfiguredJudge, Scrub, configure_judge, judge_entries
from monitor.store import Connection, saved_judges, turns
from monitor.store.saved_judges import JudgeDraft

ERASED = "This draft was learned from a turn that has since been erased, so its wording was removed."
# Every call carries every example, so a long conversation or document must not come along whole.
LONGEST_EXAMPLE = 6000


@dataclass(frozen=True, slots=True)
class LoadedDraft:
    """A draft with the text of its examples."""

    draft: JudgeDraft
    settings: JudgeSettings
    examples: Mapping[int, Example]
    """By the pk of their turn."""

    def entry(self, config: Config, *, with_examples: bool = True) -> JudgeConfig:
        """Return the draft as a configuration entry. A change to the file's judge keeps its policy and examples."""
        settings, project = self._limited_to_project(), self.draft.project
        in_file = None if project or settings.check else file_entry(config, self.draft.name)
        if in_file and isinstance(original := in_file.definition(), Judge):
            return settings.entry(original.examples, original.policy)
        return settings.entry(list(self.examples.values()) if with_examples else ())

    def _limited_to_project(self) -> JudgeSettings:
        given = self.settings.stored()
        if self.draft.project:
            given["when"] = given.get("when", {}) | {"project": [self.draft.project]}
        return JudgeSettings.read(given)

    def configure(self, config: Config, scrub: Scrub) -> ConfiguredJudge:
        """Make the draft ready to run. Raises InputError if it cannot, as when its model is no longer configured."""
        configured = configure_judge(self.entry(config, with_examples=False), config, scrub)
        if self.examples and isinstance(configured.judge, Judge):
            # The text of a stored turn may be revised, and processes that read it at different times must agree.
            version = version_of(configured.version, [(pk, x.verdict, x.reason) for pk, x in self.examples.items()])
            judge = replace(configured.judge, examples=tuple(self.examples.values()))
            configured = replace(configured, version=version, judge=judge, example_turns=tuple(self.examples))
        return replace(configured, project=self.draft.project)

    def as_yaml(self, config: Config) -> str:
        """Return the draft as one item of the configuration's `judges` list, without examples from stored turns."""
        given = self._limited_to_project().stored()
        given |= given.pop("options", {})
        if (in_file := file_entry(config, self.draft.name)) and not (self.draft.project or self.settings.check):
            given |= in_file.model_dump(mode="json", include={"policy_file", "examples"}, exclude_defaults=True)
        # The configuration would read `${NAME}` as a variable.
        return yaml.safe_dump([given], allow_unicode=True, sort_keys=False, width=100).replace("${", "$ {")


def file_entry(config: Config, name: str) -> JudgeConfig | None:
    """Return the configuration's judge of this name, which may be one of the default set."""
    return next((entry for entry in judge_entries(config) if entry.name == name), None)


def entry_applies_in(entry: JudgeConfig, projects: Projects) -> bool:
    """Return whether a judge's filter admits any of these projects. If not, it does not exist for their readers."""
    return applies_in(entry.model_dump(include={"when"}), projects)


def visible_file_entry(config: Config, projects: Projects, name: str) -> JudgeConfig | None:
    """Return the configuration's judge of this name, unless it is limited to other projects."""
    entry = file_entry(config, name)
    return entry if entry and entry_applies_in(entry, projects) else None


def draft_applies_in(draft: JudgeDraft, projects: Projects) -> bool:
    """Return whether a saved wording judges turns of any of these projects."""
    return draft.project in projects if draft.project else applies_in(draft.settings, projects)


def load_draft(db: Connection, draft: JudgeDraft) -> LoadedDraft:
    """Read a draft's settings and examples. Raises InputError if its wording was erased."""
    if not draft.settings:
        raise InputError(ERASED)
    settings = JudgeSettings.read(draft.settings)
    chosen = [row for row in saved_judges.turns_of(db, draft.id) if row.is_example]
    stored = turns.load(db, [row.turn for row in chosen])
    chosen = [row for row in chosen if row.turn in stored]
    fields = {"id", "input", "output", *(settings.reads or ()), *(settings.may_read or ())}
    examples = {}
    for row in chosen:
        turn, grade = stored[row.turn].turn, {"verdict": row.label, "reason": row.note}
        if len(turn.model_dump_json(include=fields)) <= LONGEST_EXAMPLE:
            shown = turn.model_dump(mode="json", include=fields, exclude_defaults=True)
        else:
            half = LONGEST_EXAMPLE // 2
            shown = {"id": turn.id, "input": turn.input[:half], "output": (turn.output or "")[:half]}
        examples[row.turn] = Example.model_validate(shown | grade)
    return LoadedDraft(draft, settings, examples)


def configure_saved_judges(
    db: Connection, config: Config, scrub: Scrub
) -> tuple[list[ConfiguredJudge], dict[str, str]]:
    """Return the saved judges that can run, and by name why each of the others that is not paused cannot."""
    usable, unusable = [], {}
    for name, (revision, draft) in saved_judges.latest(db, ALL_PROJECTS).items():
        if revision.is_paused:
            continue
        if file_entry(config, name):
            unusable[name] = "the configuration file has a judge of that name, which is used in its place"
            continue
        try:
            usable.append(load_draft(db, draft).configure(config, scrub))
        except InputError as error:
            unusable[name] = str(error)
    return usable, unusable


def with_saved_judges(db: Connection, config: Config, projects: Projects) -> Config:
    """Return the configuration with the saved judges added to its own, paused ones included.

    It is for code that looks a judge up by name. One that cannot be read, or lacks its model, is left out.
    """
    saved = []
    for name, (_, draft) in saved_judges.latest(db, projects).items():
        with suppress(InputError):
            entry = load_draft(db, draft).entry(config)
            if not file_entry(config, name) and (entry.check or entry.model in config.models):
                saved.append(entry)
    return config.model_copy(update={"judges": (*judge_entries(config), *saved)})
