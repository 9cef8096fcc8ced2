"""One line of the doctor's report."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True, slots=True)
class Finding:
    """What the doctor found about one subject. A `problem` makes it exit with 1."""

    level: Literal["ok", "warning", "problem"]
    subject: str
    message: str
    """For a warning or a problem, it says what to do."""
