"""The configuration: `turnwatch.yaml`, one module for each section."""

from functools import partial
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import Field, ModelWrapValidatorHandler, PrivateAttr, SecretStr, ValidationInfo, model_validator

from monitor.config.access import AccessConfig
from monitor.config.alerts import AlertsConfig
from monitor.config.failure_modes import FailureModesConfig
from monitor.config.harvest import HarvestConfig
from monitor.config.ingest import IngestConfig
from monitor.config.judges import JudgeConfig, ModelConfig, SamplingConfig, VerdictsConfig, check_judges
from monitor.config.kafka import KafkaConfig
from monitor.config.langfuse import LangfuseConfig
from monitor.config.privacy import PrivacyConfig
from monitor.config.retention import RetentionConfig
from monitor.config.review import ReviewConfig
from monitor.config.section import Section
from monitor.config.segments import SegmentsConfig
from monitor.config.signals import SignalsConfig


class Config(Section):
    data_dir: Path = Path(".turnwatch")
    """The folder for the SQLite database and the hashing key. `TURNWATCH_DATA_DIR` overrides it."""
    database_url: SecretStr | None = None
    """A `postgresql://` URL, in place of SQLite. `TURNWATCH_DATABASE_URL` overrides it."""
    key: SecretStr | None = None
    """The secret key with which personal data is hashed. By default it is read from a file in `data_dir`.
    `TURNWATCH_KEY` overrides it.
    """
    public_url: str | None = None
    """The address at which people open the dashboard. Links in notices use it."""

    ingest: IngestConfig = IngestConfig()
    langfuse: LangfuseConfig | None = None
    kafka: KafkaConfig | None = None
    privacy: PrivacyConfig = PrivacyConfig()
    retention: RetentionConfig = RetentionConfig()
    access: AccessConfig = AccessConfig()
    models: dict[str, ModelConfig] = Field(default_factory=dict)
    """Models by name. Model judges use `default` unless they name another."""
    judges: tuple[JudgeConfig, ...] | None = None
    """The judges to run. This list replaces the default set."""
    check_timeout_seconds: Annotated[float, Field(gt=0, le=600)] = 5
    """How long one of your own checks may take for one turn. It is then stopped, and its verdict is `error`."""
    sampling: SamplingConfig = SamplingConfig()
    verdicts: VerdictsConfig = VerdictsConfig()
    signals: SignalsConfig = SignalsConfig()
    segments: SegmentsConfig = SegmentsConfig()
    failure_modes: FailureModesConfig = FailureModesConfig()
    alerts: AlertsConfig = AlertsConfig()
    review: ReviewConfig = ReviewConfig()
    harvest: HarvestConfig = HarvestConfig()

    _source: tuple[Any, Any] = PrivateAttr()

    @model_validator(mode="wrap")
    @classmethod
    def _keep_source(cls, given: Any, validate: ModelWrapValidatorHandler[Self], info: ValidationInfo) -> Self:
        config = validate(given)
        config._source = (given, info.context)
        return config

    @property
    def duplicate_keys(self) -> tuple[str, ...]:
        """A warning for each key that the file gives twice, of which only the last counts."""
        return tuple((self._source[1] or {}).get("duplicate_keys", ()))

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle the raw settings for another process to validate again, since a judge may be any function."""
        given, context = self._source
        return partial(Config.model_validate, context=context), (given,)

    @model_validator(mode="after")
    def _check_across_sections(self) -> Self:
        check_judges(self.judges or (), self.models)
        self.alerts.check_channel_segments(self.segments)
        self.alerts.check_judge_floors(judge.name for judge in self.judges or ())
        if self.verdicts.langfuse and self.langfuse is None:
            raise ValueError("verdicts.langfuse: add the 'langfuse' section with the server and keys")
        for section, name in (("signals", self.signals.model), ("harvest", self.harvest.model)):
            if name and name not in self.models:
                raise ValueError(f"{section}.model: '{name}' is not under 'models'; add it there")
        self.failure_modes.check_model(self.models)
        return self
