"""How the review queue shares turns among people."""

from typing import Annotated

from pydantic import Field

from monitor.config.section import Section


class ReviewConfig(Section):
    """The review queue."""

    overlap: Annotated[float, Field(ge=0, le=1)] = 0.1
    """The share of labelled turns that also go to a second person, to measure how well people agree."""
