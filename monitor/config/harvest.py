"""How failures become cases."""

from pathlib import Path
from typing import Annotated

from pydantic import Field, PositiveFloat, ValidationInfo, field_validator

from monitor.config.section import Section


class ScheduleConfig(Section):
    """A harvest that runs by itself."""

    out: Path
    """The golden file to append to, relative to the configuration's folder."""
    every_days: PositiveFloat = 7
    """Days between harvests."""
    limit: Annotated[int, Field(ge=1, le=10_000)] = 20
    """The most cases that one harvest adds."""
    reviewed_only: bool = True
    """Write only the cases that a person accepted. A name that the scrubber missed would otherwise stay in Git's
    history.
    """

    @field_validator("out")
    @classmethod
    def _beside_the_configuration(cls, out: Path, info: ValidationInfo) -> Path:
        return Path((info.context or {}).get("folder", ""), out)


class HarvestConfig(Section):
    """How cases are harvested."""

    holdout: Annotated[float, Field(ge=0, le=1)] = 0.2
    """The share of new cases that go to the `holdout` split, which the gate does not run by default."""
    model: str | None = None
    """One of `models`, to merge paraphrases, draft expected answers, and name cases that have no failure mode."""
    schedule: ScheduleConfig | None = None
    """Harvest periodically, from `serve` or `worker`."""
