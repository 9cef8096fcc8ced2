"""Finds or creates the mode of a fingerprint or of a person's category."""

from dataclasses import replace
from functools import cached_property
from hashlib import blake2b

from monitor.core.projects import Projects
from monitor.failures.catalogue import comparable, create_mode, merge_modes
from monitor.failures.grouping.findings import Finding
from monitor.failures.grouping.fingerprints import Fingerprint, Template, template_of
from monitor.store import Connection, counters, failure_modes
from monitor.store.failure_modes import WITHHELD_TITLE, FailureMode
from monitor.store.failures import ONE_OFF

MOST_FINGERPRINTS = 1000
"""In one project. Messages that are all free text would otherwise make a mode for every turn."""
TOO_MANY = f"a project has over {MOST_FINGERPRINTS} different error messages; further ones count as one-offs"
OTHERS_FOR_A_TEMPLATE = 3
DESCRIPTIONS = {
    "error": "Turns with this error, whatever its ids and other values.",
    "check": "Turns that this check failed for this reason.",
    "judge": "All the turns that this judge failed. Set failure_modes.model to split them by their cause.",
    "person": "A category that a person gave.",
}


def key_of(hashing_key: bytes, project: str, finding: Finding) -> str:
    """Return the keyed hash that stands for a finding's fingerprint or category in a project."""
    assert finding.fingerprint
    place, text = finding.fingerprint.place, finding.fingerprint.text
    identity = (
        project,
        finding.origin,
        place,
        comparable(text) if finding.origin == "person" else finding.fingerprint.words,
    )
    return blake2b(repr(identity).encode(), key=hashing_key[:64], digest_size=10).hexdigest()


class FingerprintModes:
    """Gives one project's findings their modes, within one write transaction."""

    def __init__(self, db: Connection, project: str, findings: dict[str, Finding], now: int) -> None:
        self._db, self._project, self._now = db, project, now
        known = failure_modes.modes_by_key(db, findings)
        for mode in failure_modes.by_pk(db, set(known.values())).values():
            if mode.title == WITHHELD_TITLE:
                self._restore_title(mode, next(findings[key] for key, pk in known.items() if pk == mode.pk))
        # In a fixed order, so that the same messages give the same modes.
        for key in sorted(findings.keys() - known.keys()):
            if (pk := self._place(key, findings[key])) != ONE_OFF:
                failure_modes.save_keys(db, {key: pk})
        self._modes = failure_modes.modes_by_key(db, findings)

    def mode_of(self, key: str) -> int:
        """Return the pk of a key's mode, or ONE_OFF if the project has too many fingerprints."""
        return self._modes.get(key, ONE_OFF)

    @cached_property
    def _patterned(self) -> list[FailureMode]:
        return [mode for mode in failure_modes.with_patterns(self._db, self._project) if mode.origin != "request"]

    def _restore_title(self, mode: FailureMode, finding: Finding) -> None:
        assert finding.fingerprint
        text = {"title": _title(finding), "description": DESCRIPTIONS[finding.origin]}
        failure_modes.change(self._db, mode.pk, pattern=_pattern(finding), **text)

    def _place(self, key: str, finding: Finding) -> int:
        assert finding.fingerprint
        if finding.origin == "person":
            modes = failure_modes.of_projects(self._db, Projects.named(self._project)).values()
            if same := next((m for m in modes if comparable(m.title) == comparable(finding.fingerprint.text)), None):
                return same.pk
        elif finding.origin != "judge":
            if pk := self._by_template(finding):
                return pk
            if len(self._patterned) >= MOST_FINGERPRINTS:
                counters.add_problem(self._db, "too_many_failure_modes", TOO_MANY, self._now)
                return ONE_OFF
        about = {"description": DESCRIPTIONS[finding.origin], "pattern": _pattern(finding)}
        mode = create_mode(self._db, self._project, finding.origin, _title(finding), key, **about)
        if mode.pattern:
            self._patterned.append(mode)
        return mode.pk

    def _by_template(self, finding: Finding) -> int | None:
        """Return the mode whose template fits, making one from modes that differ from the finding in only one value."""
        new = finding.fingerprint
        assert new
        alike = [mode for mode in self._patterned if mode.pattern["place"] == new.place]
        for mode in alike:
            if "start" in mode.pattern and _template(mode).matches(new):
                return mode.merged_into or mode.pk
        plain = {Fingerprint(new.place, m.pattern["text"]): m for m in alike if _is_untouched(m)}
        if not (template := template_of(new, plain, OTHERS_FOR_A_TEMPLATE)):
            return None
        oldest, *others = (mode for fingerprint, mode in plain.items() if template.matches(fingerprint))
        for mode in others:
            merge_modes(self._db, mode, oldest, self._now)
            failure_modes.change(self._db, mode.pk, pattern=None)
        title = _title(replace(finding, fingerprint=template.fill(new)))
        pattern = {"place": new.place, "start": template.start, "end": template.end}
        failure_modes.set_title(self._db, oldest.pk, title)
        failure_modes.change(self._db, oldest.pk, pattern=pattern)
        del self._patterned
        return oldest.pk


def _is_untouched(mode: FailureMode) -> bool:
    """Return whether a mode has one fingerprint, and no person has made a decision about it."""
    is_decided = mode.edited or mode.merged_into or mode.fix_shipped or mode.state == "ignored"
    return "text" in mode.pattern and not is_decided


def _template(mode: FailureMode) -> Template:
    return Template(mode.pattern["place"], tuple(mode.pattern["start"]), tuple(mode.pattern["end"]))


def _title(finding: Finding) -> str:
    assert finding.fingerprint
    if finding.origin == "judge":
        return f"Fails the judge {finding.fingerprint.place}"
    if phrase := finding.failure_phrase:
        text = finding.fingerprint.text
        return f"{phrase} ({text})" if text and comparable(text) != comparable(phrase) else phrase
    return finding.fingerprint.title


def _pattern(finding: Finding) -> dict[str, str] | None:
    assert finding.fingerprint
    has_pattern = finding.origin in ("error", "check")
    return {"place": finding.fingerprint.place, "text": finding.fingerprint.text} if has_pattern else None
