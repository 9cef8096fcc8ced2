"""Reads what is typed into the search box, and keeps the search index up to date after an upgrade.

An e-mail address or a phone number is not stored, so it is found through its keyed hash. A *contact token* holds that
hash, and stands in for the address in links and logs.
"""

import re

from monitor.core.clock import MINUTE
from monitor.core.errors import InputError
from monitor.core.projects import Projects
from monitor.runtime.context import Monitor
from monitor.store import people, search, turn_lists
from monitor.store.turn_lists import TextSearch, TurnFilter

MAX_SEARCH_WORDS = 32
CONTACT_TOKEN = re.compile(r"contact:((?:[0-9a-f]{2}){1,32}):(anon-[0-9a-f]{1,64})")
UPGRADE_BATCH = 500


def parse_search(monitor: Monitor, text: str) -> TextSearch:
    """Return what to look for: words, an id in any of its stored forms, or a contact. Raises InputError."""
    if token := CONTACT_TOKEN.fullmatch(text):
        return TextSearch(ids=(token[2],), contact=token[1])
    if not 0 < len(search.words_of(text)) <= MAX_SEARCH_WORDS:
        raise InputError(f"search: give 1 to {MAX_SEARCH_WORDS} words or numbers; punctuation is not searched")
    return TextSearch(text, monitor.scrubber.stored_forms(text), monitor.scrubber.lookup(text))


def contact_in(monitor: Monitor, text: str) -> str | None:
    """Return the keyed hash of the e-mail address or phone number that a search is for, if it is for one."""
    return token[1] if (token := CONTACT_TOKEN.fullmatch(text)) else monitor.scrubber.lookup(text)


def conceal_contact(monitor: Monitor, projects: Projects, text: str) -> str:
    """Return a search that is safe in a URL.

    An e-mail address or a phone number becomes a contact token. Among other words, an address becomes its placeholder.
    """
    scrubber = monitor.scrubber
    if not (contact := scrubber.lookup(text)):
        return scrubber.team_name(text) if "@" in text else text
    if "@" not in text and _is_stored_as_text(monitor, projects, text, contact):
        return text
    return f"contact:{contact}:{scrubber.stored_forms(text)[1]}"


def _is_stored_as_text(monitor: Monitor, projects: Projects, digits: str, contact: str) -> bool:
    """Return whether digits that could be a phone are rather an order number or an id: turns have them unscrubbed."""
    with monitor.store.read() as db:
        if any(project in projects for project, _, _ in people.look_up(db, [contact])):
            return False
        return bool(turn_lists.page(db, TurnFilter(projects, searches=[TextSearch(digits, [digits])]), limit=1))


def upgrade_period(monitor: Monitor) -> int | None:
    """Return the period of `upgrade_index`, or None if the store had no old entries when this process started."""
    return MINUTE if monitor.once(_has_old_entries) else None


def _has_old_entries(monitor: Monitor) -> bool:
    with monitor.store.read() as db:
        return search.has_old_entries(db)


def upgrade_index(monitor: Monitor) -> bool:
    """Index the ids in one batch of the turns that release 0.1.0 stored, and return whether more may be left."""
    with monitor.store.write() as db:
        return search.upgrade_entries(db, UPGRADE_BATCH)
