"""What a test needs from outside the repository."""

import os
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
SHARED = Path(os.environ.get("TURNWATCH_TEST_SHARED", ROOT.parent / "shared"))


def absent(how_to_get_it):
    """Skip for want of a service, except in CI, which must have them all."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(how_to_get_it)


def shared(path):
    if not (SHARED / path).exists():
        pytest.skip(f"needs ../shared/{path}, which is not part of the repository")
    return SHARED / path
