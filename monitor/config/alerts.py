"""When to alert, and whom."""

from collections import Counter
from collections.abc import Iterable
from typing import Annotated, Literal, Self

from pydantic import AnyHttpUrl, Field, PositiveFloat, Secret, SecretStr, model_validator

from exporters.channels.webhook import key_of
from judges import checks
from judges.rubrics import RUBRICS
from judges.turn import Names
from monitor.config.section import Section, suggest
from monitor.config.segments import SegmentsConfig
from monitor.core.errors import InputError

RATE_KINDS = ("drop", "floor", "outcome", "signal", "latency", "cost")
"""The kinds of alert that the change detector raises."""
HEALTH_KINDS = ("traffic_stopped", "judge_errors", "judge_behind")
RAISED_KINDS = ("new_failure_mode", "failure_mode_back", "monitor")
"""Raised and resolved by the module that owns them, through `alerts/raising.py`."""
KINDS = (*RATE_KINDS, *HEALTH_KINDS, *RAISED_KINDS)
OPTIONAL_EVENTS = ("acknowledged", "silenced")
ChannelType = Literal["webhook", "apprise", "alertmanager"]
CHANNEL_TYPES: tuple[ChannelType, ...] = ("webhook", "apprise", "alertmanager")


def _check_kinds(key: str, kinds: tuple[str, ...]) -> None:
    for kind in kinds:
        if kind not in KINDS:
            raise ValueError(f"{key}: unknown kind '{kind}'. {suggest(kind, list(KINDS))}")


class ChannelConfig(Section):
    """Where notices go: exactly one of `webhook`, `apprise` and `alertmanager`."""

    webhook: Secret[AnyHttpUrl] | None = None
    """A URL that gets each notice as JSON."""
    apprise: SecretStr | None = None
    """An Apprise URL, for Slack, Telegram, e-mail, PagerDuty and others."""
    alertmanager: Secret[AnyHttpUrl] | None = None
    """Alertmanager's base URL, such as `http://127.0.0.1:9093`."""
    secret: SecretStr | None = None
    """The secret with which a webhook's requests are signed, as the Standard Webhooks specification describes."""
    name: Annotated[str, Field(pattern=r"^\w[\w .-]{0,63}$")] | None = None
    """Shown in place of the URL. A named channel keeps its waiting notices when its URL changes."""
    projects: Names = ()
    """Only alerts in these projects."""
    environments: Names = ()
    """Only alerts in these environments."""
    judges: Names = ()
    """Only alerts about these judges."""
    kinds: Names = ()
    """Only these kinds of alert."""
    segments: dict[str, Names] = Field(default_factory=dict)
    """Only alerts that affect one of these segments: `{tag: [billing], metadata.plan: [pro]}`."""
    events: Names = ()
    """Also tell this channel when an alert is `acknowledged` or `silenced`."""
    digest: bool = False
    """Also send a digest of the week, each Monday at 08:00 UTC."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if sum(getattr(self, name) is not None for name in CHANNEL_TYPES) != 1:
            raise ValueError("give exactly one of 'webhook', 'apprise' and 'alertmanager'")
        if self.apprise is not None and "://" not in self.url:
            raise ValueError("apprise: expected a URL such as slack://… or mailtos://…")
        if self.secret and not self.webhook:
            raise ValueError("secret: only a webhook is signed")
        if self.secret:
            try:
                key_of(self.secret.get_secret_value())
            except ValueError:
                raise ValueError("secret: what follows 'whsec_' must be base64") from None
        if self.digest and self.alertmanager:
            raise ValueError("digest: Alertmanager takes only alerts; use a webhook or Apprise")
        _check_kinds("kinds", self.kinds)
        for event in self.events:
            if event not in OPTIONAL_EVENTS:
                raise ValueError(f"events: unknown event '{event}'. {suggest(event, list(OPTIONAL_EVENTS))}")
        if self.events and self.alertmanager:
            raise ValueError("events: Alertmanager takes only alerts; use a webhook or Apprise")
        return self

    @property
    def type(self) -> ChannelType:
        return next(name for name in CHANNEL_TYPES if getattr(self, name) is not None)

    @property
    def url(self) -> str:
        return str(getattr(self, self.type).get_secret_value())


class AlertsConfig(Section):
    channels: tuple[ChannelConfig, ...] = ()
    """Where notices go. Without any, alerts are only listed."""
    heartbeat_url: Secret[AnyHttpUrl] | None = None
    """A URL that gets a GET every minute unless a job is stuck, for a dead man's switch such as Healthchecks."""
    false_alarms_per_month: PositiveFloat = 1
    """How many false alarms a month you will accept, in total over all projects, judges, segments and kinds of alert.
    """
    min_drop: Annotated[float, Field(gt=0, lt=100)] = 3
    """The smallest fall in a pass rate, or rise in a signal's rate, that is worth an alert, in percentage points."""
    floors: dict[str, Annotated[float, Field(gt=0, lt=100)]] = Field(default_factory=dict)
    """The lowest pass rate, outcome rate or mean score that you accept: `{grounded: 0.9, resolved: 0.6, rating: 4}`."""
    lower_is_better: Names = ()
    """Numeric feedback, such as `toxicity`, for which a rise is the bad direction."""
    disabled: Names = ()
    """Kinds of alert not to look for."""
    remind_hours: PositiveFloat | None = None
    """Repeat a firing alert's notice this often, until it is acknowledged."""
    topics: bool = True
    """Group turns that have no tags into topics."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        _check_kinds("disabled", self.disabled)
        for name, times in Counter(channel.name for channel in self.channels if channel.name).most_common(1):
            if times > 1:
                raise ValueError(f"channels: '{name}' is used twice; give each channel its own name")
        return self

    def check_judge_floors(self, judges: Iterable[str]) -> None:
        """Raise ValueError if the floor for one of `judges`, a built-in judge or a yes-or-no outcome is 1 or more."""
        for name in (*judges, *checks.__all__, *RUBRICS, "resolved", "converted"):
            if self.floors.get(name, 0) >= 1:
                raise ValueError(f"alerts.floors.{name}: a rate's floor should be less than 1, such as 0.9")

    def check_channel_segments(self, segments: SegmentsConfig) -> None:
        """Raise ValueError if a channel is routed by a dimension that is not in use."""
        for position, channel in enumerate(self.channels):
            for dimension in channel.segments:
                try:
                    segments.check_dimension(f"alerts.channels[{position}].segments", dimension)
                except InputError as error:
                    raise ValueError(str(error)) from None
