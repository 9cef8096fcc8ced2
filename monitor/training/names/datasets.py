"""The data sets that train and measure the scrubber, each split by group."""

import json
from pathlib import Path
from typing import Any, Literal
from zlib import crc32

Row = dict[str, Any]

NAME_SETS = ("presidio_synth_en", "wnut17_en", "factrueval_ru", "ud_taiga_ru", "ud_parlamint_uk")
"""The sets with labelled names whose licences let the weights ship."""
MEASURED_ONLY = ("ud_iu_uk",)
"""Its licence forbids commercial use, so nothing is trained on it."""


def read(path: Path) -> list[Row]:
    """Return the rows of a JSON Lines file."""
    return [json.loads(line) for line in path.read_text(encoding="utf-8").split("\n") if line]


def split_of(row: Row) -> Literal["train", "tune", "test"]:
    """Return a row's split. Three groups in ten are `test`: nobody reads them, or chooses anything by them."""
    bucket = crc32(str(row["group"]).encode()) % 10
    return "train" if bucket < 6 else "tune" if bucket == 6 else "test"
