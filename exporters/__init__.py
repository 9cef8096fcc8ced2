"""Formats and sends what leaves Turnwatch: golden cases, verdicts, tables of turns and notices."""

from exporters.case import Case
from exporters.golden import GoldenFileError, read_cases

__all__ = ["Case", "GoldenFileError", "read_cases"]
