"""The MCP server's tools. Each docstring is the description that the assistant reads."""

from typing import Annotated, Any, Literal

from pydantic import Field

from monitor.access.audited_reads import record_lookups
from monitor.alerts.records import find_alert, list_alerts
from monitor.core.actor import Actor
from monitor.core.errors import InputError
from monitor.core.json_values import storable
from monitor.failures.records import list_modes
from monitor.golden.harvest import review
from monitor.metrics.comparison import compare_values
from monitor.runtime.context import Monitor
from monitor.store import failure_modes, segments, turn_lists, turns
from monitor.store.scope import Scope, parse_scope
from monitor.turns.query import CURSOR, TurnQuery, cursor_of, filter_of, position_of
from monitor.turns.records import turn_records
from monitor.web.mcp_server.replies import only, reply

Since = Annotated[str | None, Field(description="The period's start: 2026-12-01T10:00Z, 6h or 7d. Null for all time.")]
Until = Annotated[str | None, Field(description="The period's end, in the same forms. Null for now.")]
Project = Annotated[str | None, Field(description="Only this project.")]
Environment = Annotated[str | None, Field(description="Only this environment, such as production.")]
Limit = Annotated[int, Field(ge=1, le=30)]
PLACE = ("project", "environment")
ALERT_FIELDS = ("id", "kind", "state", "summary", *PLACE, "since", "resolved_at", "judge", "failure_mode", "suspects")
TURN_FIELDS = ("id", "time", *PLACE, "input", "output", "release", "tags", "signals", "failure_modes", "expired")
COMPARISON_FIELDS = (
    *PLACE,
    "judge",
    "signal",
    "outcome",
    "before",
    "after",
    "difference",
    "low",
    "high",
    "finding",
    "mix_shifted",
)
EXCERPT = 400


class MonitorTools:
    """The tools, for one caller. Nothing outside the caller's projects can be reached through them."""

    def __init__(self, monitor: Monitor, actor: Actor) -> None:
        self._monitor, self._actor, self._projects = monitor, actor, actor.projects

    def list_alerts(self, since: Since = "7d", project: Project = None, limit: Limit = 10) -> str:
        """Start here. List the alerts that are firing, then the latest resolved ones.

        `suspects` are the releases, prompts or tags where the failures lie. Go on with get_alert.
        """
        with self._monitor.store.read() as db:
            found = list_alerts(db, self._scope(since, None, project))[::-1]
        found.sort(key=lambda alert: alert["state"] != "firing")
        return reply([only(alert, ALERT_FIELDS) for alert in found[:limit]], total=len(found))

    def get_alert(self, alert_id: str) -> str:
        """Give one alert in full: the usual and the observed rate, the suspects, the reasons and example turns.

        Pass an id in `examples` to get_turn, and a suspect release or prompt to compare.
        """
        with self._monitor.store.read() as db:
            alert = find_alert(db, alert_id, self._projects, self._monitor.config.public_url)
        if not alert:
            raise InputError("no alert has that id; list_alerts gives them")
        return reply(only(alert, alert))

    def list_failure_modes(
        self, since: Since = "7d", project: Project = None, environment: Environment = None, limit: Limit = 10
    ) -> str:
        """List what keeps going wrong, the largest first. A failure mode is one fault that one change would fix.

        `rate` is its estimated share of turns, with a 95% interval from `low` to `high`. Pass an id to find_turns or
        list_cases.
        """
        with self._monitor.store.read() as db:
            found = list_modes(db, self._monitor.key, self._scope(since, None, project, environment), limit=limit)
        modes = [mode.model_dump(exclude={"trend", "origin", "only_labelled"}) for mode in found.items]
        return reply([only(mode, mode) for mode in modes], total=found.total, ungrouped=found.ungrouped.model_dump())

    def find_turns(
        self,
        filters: Annotated[
            dict[str, str] | None,
            Field(
                description="Any of search (words, an order number or an id), judge, verdict (such as fail), signal, "
                "user, session, tag, topic, release, prompt, model, language, tool and metadata.KEY."
            ),
        ] = None,
        failure_mode: Annotated[str | None, Field(description="A failure mode's id, in place of filters.")] = None,
        since: Since = "7d",
        until: Until = None,
        project: Project = None,
        environment: Environment = None,
        cursor: Annotated[str | None, Field(pattern=CURSOR, description="`next` from the last reply.")] = None,
        limit: Limit = 10,
    ) -> str:
        """List turns, newest first, with the start of each message and answer and the reasons why judges failed it.

        A turn is one message from a user, the application's steps and its answer. get_turn gives one in full.
        """
        scope, given = self._scope(since, until, project, environment), filters or {}
        if unknown := [name for name in given if name not in TurnQuery.model_fields and "." not in name]:
            raise InputError(f"filters: '{unknown[0]}' is not one of {', '.join(TurnQuery.model_fields)}")
        if failure_mode and (given or cursor):
            raise InputError("failure_mode takes no filters and no cursor; narrow it with since and until")
        query = TurnQuery.from_pairs(given.items())
        wanted = filter_of(self._monitor, scope, query)
        record_lookups(self._monitor, self._actor, query)
        with self._monitor.store.read() as db:
            if not failure_mode:
                found = turn_lists.page(db, wanted, after=position_of(cursor), limit=limit + 1, newest_first=True)
            elif mode := failure_modes.find(db, storable(failure_mode), self._projects):
                streams = [stream.pk for stream in segments.streams(db, self._projects) if scope.covers(stream)]
                found = failure_modes.latest_turns(db, mode.pk, scope.since, scope.until, limit, streams)
            else:
                raise InputError("no failure mode has that id; list_failure_modes gives them")
            listed = list(map(_in_brief, turn_records(db, found[:limit])))
        return reply(listed, next=cursor_of(found[limit - 1]) if found[limit:] else None)

    def get_turn(self, turn_id: str, project: Project = None) -> str:
        """Give one turn in full: its history, documents, tool calls with their results, verdicts and feedback."""
        with self._monitor.store.read() as db:
            found = turn_records(db, turns.find(db, [storable(turn_id)], self._projects.narrowed_to(project)))
        if len(found) != 1:
            raise InputError("several projects have that turn; name one" if found else "no turn has that id")
        return reply(only(found[0], found[0]))

    def compare(
        self,
        before: str,
        after: str,
        by: Annotated[str, Field(description="release, prompt, model, tag or metadata.KEY.")] = "release",
        since: Since = "30d",
        project: Project = None,
        environment: Environment = None,
    ) -> str:
        """Compare two releases, prompts or other segments on every judge, signal and outcome.

        `difference` is after minus before, for the same mix of traffic, with a 95% interval from `low` to `high`.
        `finding` is better, worse or unclear.
        """
        segments_config, scope = self._monitor.config.segments, self._scope(since, None, project, environment)
        segments_config.check_dimension("by", by)
        with self._monitor.store.read() as db:
            found = compare_values(db, scope, segments_config.dimensions, by, before, after)
        return reply([only(comparison.model_dump(), COMPARISON_FIELDS) for comparison in found])

    def list_cases(
        self,
        failure_mode: Annotated[str | None, Field(description="Only the cases of this failure mode.")] = None,
        state: Literal["candidate", "accepted"] = "candidate",
        since: Since = "7d",
        project: Project = None,
        limit: Limit = 5,
    ) -> str:
        """List regression test cases made from failed turns: candidates, or those that a person has accepted.

        A case holds an input and what must hold for the answer. `turnwatch harvest` adds cases to golden.jsonl, and
        `turnwatch gate` runs them against a changed application.
        """
        found = review.scan_for_review(self._monitor, self._scope(since, None, project), failure_mode)
        cases = review.listed_cases(self._monitor, found, state, None, limit)
        return reply([only(case, ("turn_id", "project", "state", "failed_again", "case")) for case in cases])

    def _scope(
        self, since: str | None, until: str | None, project: str | None, environment: str | None = None
    ) -> Scope:
        return parse_scope(
            self._projects, self._monitor.now(), since, until, project and storable(project), environment
        )


def _in_brief(turn: dict[str, Any]) -> dict[str, Any]:
    standing = (verdict for verdict in turn["verdicts"] if not verdict["superseded"])
    failed = {verdict["judge"]: verdict["reason"] for verdict in standing if verdict["status"] == "fail"}
    excerpts = {name: (turn[name] or "")[:EXCERPT] for name in ("input", "output")}
    return only(turn | excerpts | {"failed": failed}, (*TURN_FIELDS, "failed"))
