"""One reader for each way in which clients name things."""

from monitor.ingest.conventions import openinference
from monitor.ingest.conventions.reading import Reading
from monitor.ingest.messages import text_of
from monitor.ingest.part import Part


def identify(part: Part) -> Part:
    """Note the session and user before scrubbing, which turns an id with personal data into a pseudonym."""
    part.session_id = text_of(part.attributes.get("session.id")) or None
    part.user_id = text_of(part.attributes.get("user.id")) or None
    return part


def read(part: Part) -> Reading:
    return openinference.read(part)
