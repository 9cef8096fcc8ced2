"""Imports labels from a JSON Lines or CSV file."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, BinaryIO

from monitor.core.actor import Actor
from monitor.core.errors import InputError
from monitor.ingest.rows import Columns, read_rows
from monitor.review.labels import read_label, save_labels
from monitor.runtime.context import Monitor

COLUMNS = Columns(
    {
        "turn_id": ["trace_id", "turn", "id"],
        "label": ["human", "human_label", "verdict"],
        "judge": ["criterion"],
        "project": [],
        "category": [],
        "by": ["labeller", "labeler", "annotator", "reviewer", "author"],
        "note": ["notes", "comment"],
        "random": [],
        "probability": ["selection_probability"],
        "settles": [],
    }
)


@dataclass(slots=True)
class Imported:
    """What an import of labels read, changed and refused."""

    read: int = 0
    changed: int = 0
    blank: int = 0
    """Rows of a sheet that nobody has filled in yet."""
    bad_lines: dict[int, str] = field(default_factory=dict)


def import_labels(
    monitor: Monitor, actor: Actor, file: BinaryIO, name: str, encoding: str | None, defaults: Mapping[str, Any]
) -> Imported:
    """Store the good rows, and say what is wrong with the others."""
    done, lines, records = Imported(), [], []
    for row in read_rows(file, COLUMNS, name=name, encoding=encoding):
        try:
            if row.error:
                raise InputError(row.error)
            fields = COLUMNS.pick(row.record)
            if fields.get("label", "") == "" and "turn_id" in fields:
                done.blank += 1
                continue
            records.append(read_label(fields, **defaults))
            lines.append(row.line)
        except InputError as error:
            done.bad_lines[row.line] = str(error)
    if done.blank and not records and not done.bad_lines:
        raise InputError("no row has a label: expected a column or key named 'label', with pass or fail")
    saved = save_labels(monitor, actor, records)
    done.bad_lines |= {lines[position]: cause for position, cause in saved.refused.items()}
    done.read, done.changed = len(records) - len(saved.refused), saved.changed
    return done
