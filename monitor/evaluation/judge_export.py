"""The judges of a server in a form that `gate` can run elsewhere. It holds no Python, path, address or key."""

from pydantic import BaseModel, Field

from judges import Check, Example
from monitor.config.judge_settings import JudgeSettings
from monitor.config.judges import LONGEST_POLICY, JudgeConfig
from monitor.core.errors import InputError
from monitor.core.judge_projects import without_other_projects
from monitor.core.projects import Projects
from monitor.evaluation.configured_judges import configure_judge, judge_entries
from monitor.evaluation.registry import scrub_with
from monitor.evaluation.saved_judges import entry_applies_in, with_saved_judges
from monitor.runtime.context import Monitor


class ExportedJudge(BaseModel):
    """One judge, with the text of its examples and policy."""

    settings: JudgeSettings
    examples: list[Example] = []
    policy: str | None = Field(None, max_length=2 * LONGEST_POLICY)
    judged_by: str | None = None
    """The model that runs it on the server, as `PROVIDER:NAME`."""

    def entry(self) -> JudgeConfig:
        """Return it as a configuration entry. Raises InputError."""
        return self.settings.entry(self.examples, None if self.settings.check else self.policy)


class JudgeExport(BaseModel):
    """The file's judges and the saved ones. Paused ones are included, since golden cases may still name them."""

    judges: list[ExportedJudge]
    left_out: dict[str, str] = {}
    """Why a judge of the configuration file cannot be exported, by its name."""


def export_judges(monitor: Monitor, projects: Projects, project: str | None = None) -> JudgeExport:
    """Return the judges that these projects' readers may see, scrubbed. `project` keeps only those that apply in it."""
    wanted = projects.narrowed_to(project)
    with monitor.store.read() as db:
        entries = judge_entries(with_saved_judges(db, monitor.config, wanted))
    export = JudgeExport(judges=[])
    for entry in (entry for entry in entries if entry_applies_in(entry, wanted)):
        try:
            export.judges.append(_exported(monitor, entry, projects))
        except InputError as error:
            export.left_out[entry.name] = str(error)
    return export


def _exported(monitor: Monitor, entry: JudgeConfig, projects: Projects) -> ExportedJudge:
    given, configured = (
        JudgeSettings.of_entry(entry).stored(),
        configure_judge(entry, monitor.config, scrub_with(monitor)),
    )
    judge, written = configured.judge, entry.definition()
    if configured.when:
        given["when"] = configured.when.model_dump(exclude_defaults=True)
        given = without_other_projects(given, projects)
    if isinstance(judge, Check):
        # Another machine makes other placeholders, so the scrubbed form of an option would match nothing there.
        if isinstance(written, Check) and judge.options != written.options:
            raise InputError("its options hold personal data")
        return ExportedJudge(settings=JudgeSettings.read(given))
    given |= {key: getattr(judge, key) for key in ("question", "passes_when", "fails_when") if key in given}
    return ExportedJudge(
        settings=JudgeSettings.read(given),
        examples=list(judge.examples),
        policy=judge.policy,
        judged_by=configured.judge_and_model[1].model,
    )
