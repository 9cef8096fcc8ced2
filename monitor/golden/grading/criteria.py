"""Finds the judges that cases name."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from pydantic import ValidationError

from judges import checks
from judges.rubrics import RUBRICS
from monitor.config import Config
from monitor.config.judges import JudgeConfig
from monitor.config.section import suggest
from monitor.evaluation.configured_judges import ConfiguredJudge, configure_judge, judge_entries
from monitor.golden.grading import model_expectations


class Criteria:
    """Looks judges up by name, and builds each only when a case asks for it."""

    def __init__(self, config: Config, scrub: Callable[[Any], Any]) -> None:
        self._config, self._scrub = config, scrub
        self._entries = {entry.name: entry for entry in judge_entries(config)}
        self._built: dict[str, ConfiguredJudge | None] = {}

    def versions(self) -> dict[str, str]:
        """Return the version of each judge that was looked up."""
        return {name: configured.version for name, configured in self._built.items() if configured}

    def configured(self, name: str) -> ConfiguredJudge | None:
        """Return the judge with this name, or None if there is none or it lacks its model."""
        if name not in self._built:
            if name in model_expectations.JUDGES:
                self._built[name] = self._for_expectation(name)
            else:
                entry = self._entries.get(name) or self._built_in(name)
                self._built[name] = configure_judge(entry, self._config, self._scrub) if entry else None
        return self._built[name]

    def _for_expectation(self, name: str) -> ConfiguredJudge | None:
        if "default" not in self._config.models:
            return None
        judge, model = model_expectations.JUDGES[name], self._config.models["default"].build()
        return ConfiguredJudge(name, judge.version(model.identity), judge, model)

    def _built_in(self, name: str) -> JudgeConfig | None:
        """Return an entry for a built-in judge that needs no settings, so that cases can use it unconfigured."""
        with suppress(ValidationError):
            if name in checks.__all__:
                return JudgeConfig(name=name, check=name)
            if name in RUBRICS and "default" in self._config.models:
                return JudgeConfig(name=name, rubric=name)
        return None

    def why_unknown(self, name: str) -> str:
        """Explain why `configured` found no judge with this name, and what to do."""
        if (name in RUBRICS or name in model_expectations.JUDGES) and "default" not in self._config.models:
            return f"the judge '{name}' needs a model; add 'models.default'"
        saved = "A judge that was saved in the dashboard needs --judges."
        return f"no judge named '{name}' is configured. {suggest(name, list(self._entries))} {saved}"
