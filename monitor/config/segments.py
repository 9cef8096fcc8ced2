"""The user's own dimensions."""

import re

from pydantic import field_validator

from judges.turn import Names
from monitor.config.section import Section, suggest
from monitor.core.dimensions import METADATA, all_dimensions, is_metadata
from monitor.core.errors import InputError

MAX_METADATA_KEYS = 20


class SegmentsConfig(Section):
    metadata: Names = ()
    """Keys of a turn's metadata to split by. `plan` gives the dimension `metadata.plan`."""

    @field_validator("metadata")
    @classmethod
    def _check_keys(cls, given: tuple[str, ...]) -> tuple[str, ...]:
        keys = tuple(dict.fromkeys(key.removeprefix(METADATA) for key in given))
        if len(keys) > MAX_METADATA_KEYS:
            raise ValueError(f"list at most {MAX_METADATA_KEYS} keys")
        for key in keys:
            if not re.fullmatch(r"[^=\x00-\x1f]{1,100}", key):
                raise ValueError(f"'{key[:100]}' cannot be a dimension: a key has 1 to 100 characters, and no '='")
        return keys

    @property
    def dimensions(self) -> tuple[str, ...]:
        """All the dimensions in use: the built-in ones, then `metadata.KEY` for each listed key."""
        return all_dimensions(self.metadata)

    def check_dimension(self, argument: str, dimension: str | None) -> None:
        """Raise InputError, naming `argument`, if a dimension is given and is not in use."""
        if not dimension or dimension in self.dimensions:
            return
        if is_metadata(dimension):
            key = dimension.removeprefix(METADATA)
            listed = f" It lists: {', '.join(self.metadata)}." if self.metadata else ""
            raise InputError(f"{argument}: '{key}' is not listed under segments.metadata in the settings.{listed}")
        raise InputError(f"{argument}: unknown dimension '{dimension}'. {suggest(dimension, list(self.dimensions))}")
