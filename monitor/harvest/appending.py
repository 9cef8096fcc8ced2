"""One harvest: read the golden file, choose new cases, and append them."""

from collections.abc import Callable
from contextlib import nullcontext
from pathlib import Path

from exporters.golden import append_cases, locked, read_cases
from monitor.golden_file import as_input
from monitor.harvest.choice import Choice, Wanted
from monitor.harvest.groups import Known
from monitor.harvest.seen import Seen, read_seen, write_seen


def harvest_into(path: Path, wanted: Wanted, choose: Callable[[Wanted], Choice], *, dry_run: bool = False) -> Choice:
    # The lock covers the choosing too: two harvests at once would otherwise add copies of one problem.
    with as_input(), nullcontext() if dry_run else locked(path):
        known = tuple(map(Known.of, read_cases(path) if path.exists() else []))
        seen = tuple(read_seen(path))
        choice = choose(wanted.model_copy(update={"known": known, "seen": seen}))
        if not dry_run:
            # In this order, a crash in between cannot mark as removed a case that was never added.
            append_cases(path, choice.cases)
            write_seen(path, [*seen, *map(Seen.of, [*known, *map(Known.of, choice.cases + choice.paraphrases)])])
        return choice
