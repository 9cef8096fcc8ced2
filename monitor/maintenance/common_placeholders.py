"""Reports a placeholder that many different users' turns have, which is then a brand or a common name.

It only advises. Allowing a word by itself would let anybody's name through once enough people had written it.
"""

from collections import defaultdict
from collections.abc import Collection

from monitor.core.clock import MINUTE
from monitor.core.projects import ALL_PROJECTS
from monitor.privacy.tokens import PLACEHOLDER, WITHHELD
from monitor.runtime.context import Monitor
from monitor.store import counters, segments, state, turn_lists, turns
from monitor.store.turns import StoredTurn

RECENT_TURNS = 500
FEWEST_USERS, SMALLEST_SHARE = 10, 0.05
MOST_REPORTED = 3
LAST_SEEN = "common_placeholders.last_seen"
PERSON_ADVICE = (
    "It is probably a brand or a common name. Read one of those turns to guess the word, and check that "
    '`echo "My name is WORD" | turnwatch scrub` gives this placeholder.'
)
OTHER_ADVICE = "It is probably your business's own. `turnwatch scrub` shows which placeholder a value gets."


def placeholder_check_period(monitor: Monitor) -> int | None:
    """Return how often to look, or None if nothing is scrubbed."""
    return 10 * MINUTE if monitor.config.privacy.enabled else None


def report_common_placeholders(monitor: Monitor) -> None:
    """Count a problem for each common placeholder that has turned up again since the last look."""
    details = []
    with monitor.store.read() as db:
        newest = last_seen = state.get(db, LAST_SEEN) or 0
        for project in sorted({stream.project for stream in segments.streams(db, ALL_PROJECTS)}):
            wanted = turn_lists.TurnFilter(ALL_PROJECTS, project=project)
            pks = [head.pk for head in turn_lists.page(db, wanted, limit=RECENT_TURNS, newest_first=True)]
            if len(pks) >= FEWEST_USERS and max(pks) > last_seen:
                newest = max(newest, *pks)
                recent = turns.load(db, pks, brief=True).values()
                details += [_advice(project, found) for found in common_placeholders(recent, last_seen)]
    if newest > last_seen:
        with monitor.store.write() as db:
            state.put(db, LAST_SEEN, newest)
            for detail in details:
                counters.add_problem(db, "common_placeholders", detail, monitor.now())


def common_placeholders(recent: Collection[StoredTurn], last_seen: int) -> list[str]:
    """Return the placeholders that many of these turns' users have, and that are in a turn newer than `last_seen`."""
    everyone, users, is_new = set[str | None](), defaultdict[str, set[str | None]](set), set[str]()
    for stored in recent:
        turn = stored.turn
        everyone.add(user := turn.user_id or turn.session_id or turn.id)
        for placeholder in PLACEHOLDER.findall(f"{turn.input} {turn.output}"):
            users[placeholder].add(user)
            if stored.head.pk > last_seen:
                is_new.add(placeholder)
    enough = max(FEWEST_USERS, SMALLEST_SHARE * len(everyone))
    common = (found for found in is_new if len(users[found]) >= enough and found != WITHHELD)
    return sorted(common, key=lambda found: (-len(users[found]), found))[:MOST_REPORTED]


def _advice(project: str, placeholder: str) -> str:
    advice = PERSON_ADVICE if placeholder.startswith("<PERSON_") else OTHER_ADVICE
    return (
        f"{placeholder} is in the turns of many different users of the project {project}. {advice} "
        "If it is not personal, add it to privacy.allow in turnwatch.yaml."
    )
