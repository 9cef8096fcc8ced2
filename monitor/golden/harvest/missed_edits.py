"""Reports the edits from the Cases page that a golden file lacks. A harvest never changes a case in the file."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path

from exporters.case import Case
from exporters.markdown import literal
from monitor.golden.harvest.edits import EDITABLE
from monitor.golden.harvest.seen import seen_path

# The gate promotes a case in the file, and a harvest may give it the split of a similar case.
COMPARED = sorted(EDITABLE - {"known_failure", "split"})


def missed_edits(accepted: Sequence[Case], in_file: Sequence[Case], path: Path) -> Iterator[str]:
    """Yield Markdown paragraphs that say how the `accepted` cases differ from the file's, and what to do."""
    by_id, seen = {case.id: case for case in in_file}, literal(seen_path(path).name)
    differing = {case.id: found for case in accepted if case.id in by_id and (found := _changes(case, by_id[case.id]))}
    for id_, changes in differing.items():
        yield f"The accepted case {literal(id_)} differs from the file's. On the Cases page, {'; '.join(changes)}."
    if differing:
        yield (
            "A harvest never changes a case in the file. If the file's is not the one you want, copy the edits into "
            f"it. Or delete the case's lines from {literal(path.name)} and {seen} and harvest again, which loses the "
            "file's own edits to that case and its promotion."
        )
    if deleted := [literal(case.id) for case in accepted if case.id not in by_id]:
        yield (
            f"Edited and accepted, but deleted from the file earlier: {', '.join(deleted)}. To add such a case again, "
            f"delete its lines from {seen}."
        )


def _changes(accepted: Case, in_file: Case) -> list[str]:
    """Return the accepted case's value, in words, for each field that the file has otherwise."""
    new, old = accepted.record(), in_file.record()
    return [
        f"`{name}` is {literal(json.dumps(new[name], ensure_ascii=False)) if name in new else 'empty'}"
        for name in COMPARED
        if new.get(name) != old.get(name)
    ]
