"""The data sets that train and measure the scrubber, each split by group."""

import json
from zlib import crc32

NAME_SETS = ("presidio_synth_en", "wnut17_en", "factrueval_ru", "ud_parlamint_uk")


def read(path):
    return [json.loads(line) for line in path.read_text().split("\n") if line]


def split_of(row):
    """Six groups in ten train, one tunes thresholds, and three are only ever measured."""
    bucket = crc32(str(row["group"]).encode()) % 10
    return "train" if bucket < 6 else "tune" if bucket == 6 else "test"
