"""Cases, and the kinds of failure that they come from."""

from typing import Annotated, Any, Generic

from pydantic import WithJsonSchema

from exporters.case import Case
from monitor.store.harvest import State
from monitor.web.openapi import schema_of
from monitor.web.replies.base import Item, Listing, Reply, Timestamp


class ScannedListing(Listing[Item], Generic[Item]):
    """A list that was made by reading the period's failures."""

    partial: bool
    """There were too many, so only the latest were read."""


class Category(Reply):
    """One kind of failure."""

    category: str
    turns: int
    """The turns that failed in this way."""
    problems: int
    """The distinct requests among them."""
    candidates: int
    """The problems that no case covers yet."""
    trend: list[int]
    """Failures in equal steps from `since` to `until`."""
    since: Timestamp
    until: Timestamp


class ReviewedCase(Reply):
    """A case, with the decision on it."""

    turn_id: str
    """The turn that it was made from."""
    project: str
    state: State
    by: str | None
    """Who decided, if they gave a name."""
    decided_at: Timestamp | None
    version: str
    """Changes with every edit. Send it with a decision, so that another person's edit is not overwritten."""
    failed_again: int
    """How often its failure has occurred in production since."""
    # It stays a dictionary, since reading it as a Case would fill in the fields that the golden file leaves out.
    case: Annotated[dict[str, Any], WithJsonSchema(schema_of(Case))]
    """Its line in the golden file."""
