"""Scrubs everything in a batch, before any of it is stored."""

from collections import Counter
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from monitor.ingest.part import Batch, Part, Score

if TYPE_CHECKING:
    from monitor.privacy.scrubber import Scrubber


def scrub_batch(scrubber: "Scrubber", batch: Batch) -> tuple[Batch, Counter[str]]:
    """Return the batch as it may be stored, with the same parts and scores in the same order, and counts to add."""
    parts = [_scrub_part(scrubber, part) for part in batch.parts]
    return Batch(parts, [_scrub_score(scrubber, score) for score in batch.scores], batch.refused), Counter()


def _scrub_part(scrubber: "Scrubber", part: Part) -> Part:
    return replace(
        part,
        **_pseudonyms(scrubber, part, "project", "trace_id", "id", "parent_id", "session_id", "user_id"),
        **{name: scrubber.value(getattr(part, name)) for name in ("name", "error", "attributes", "resource", "events")},
        library=scrubber.text(part.library),
        lookups=scrubber.lookups([part.attributes, part.events, part.error, part.user_id, part.session_id]),
    )


def _scrub_score(scrubber: "Scrubber", score: Score) -> Score:
    ids = _pseudonyms(scrubber, score, "project", "turn_id", "session_id", "id")
    return replace(
        score,
        lookups=scrubber.lookups([score.value, score.comment]),
        **ids,
        **{name: scrubber.value(getattr(score, name)) for name in ("name", "value", "comment")},
    )


def _pseudonyms(scrubber: "Scrubber", item: Part | Score, *names: str) -> dict[str, Any]:
    return {name: scrubber.pseudonym(id_) for name in names if (id_ := getattr(item, name))}
