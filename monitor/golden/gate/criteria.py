"""The judges that cases name."""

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


class Criteria:
    def __init__(self, config: Config, scrub: Callable[[Any], Any]) -> None:
        self._config, self._scrub = config, scrub
        self._entries = {entry.name: entry for entry in judge_entries(config)}
        self._seats: dict[str, ConfiguredJudge | None] = {}

    def versions(self) -> dict[str, str]:
        return {name: configured.version for name, configured in self._seats.items() if configured}

    def configured(self, name: str) -> ConfiguredJudge | None:
        if name not in self._seats:
            entry = self._entries.get(name) or self._built_in(name)
            self._seats[name] = configure_judge(entry, self._config, self._scrub) if entry else None
        return self._seats[name]

    def _built_in(self, name: str) -> JudgeConfig | None:
        """A built-in judge that needs no settings serves even where the configuration does not list it."""
        with suppress(ValidationError):
            if name in checks.__all__:
                return JudgeConfig(name=name, check=name)
            if name in RUBRICS and "default" in self._config.models:
                return JudgeConfig(name=name, rubric=name)
        return None

    def why_unknown(self, name: str) -> str:
        if name in RUBRICS and "default" not in self._config.models:
            return f"the judge '{name}' needs a model; add 'models.default'"
        return f"no judge named '{name}' is configured. {suggest(name, list(self._entries))}"
