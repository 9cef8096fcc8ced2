"""How failures are grouped into failure modes."""

from collections.abc import Collection
from typing import Any

from pydantic import model_validator

from monitor.config.section import Section


class FailureModesConfig(Section):
    """How failures are grouped into failure modes."""

    model: str | None = "default"
    """The name of one of `models`, which groups and names failures and names topics. With `null`, no model is used, and
    failures are grouped only by fingerprint and request.
    """

    @model_validator(mode="wrap")
    @classmethod
    def _keep_null(cls, given: Any, validate: Any) -> Any:
        """Keep an explicit `model: null`, which switches the model off. Elsewhere an empty key means its default."""
        section = validate(given)
        is_null = isinstance(given, dict) and given.get("model", "") is None
        return section.model_copy(update={"model": None}) if is_null else section

    def model_among(self, models: Collection[str]) -> str | None:
        """Return the name of the model to use, or None if it is switched off or there is no default model."""
        return self.model if self.model in models else None

    def check_model(self, models: Collection[str]) -> None:
        """Raise ValueError if a model other than the default is named, and does not exist."""
        if self.model not in (None, "default", *models):
            raise ValueError(f"failure_modes.model: '{self.model}' is not under 'models'; add it there, or write null")
