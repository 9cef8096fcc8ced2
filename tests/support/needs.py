"""What a test needs from outside the repository."""

import os

import pytest

from monitor.training.paths import ROOT, SHARED

__all__ = ["ROOT", "SHARED", "absent", "shared"]


def absent(how_to_get_it):
    """Skip for want of a service, except in CI, which must have them all."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(how_to_get_it)


def shared(path):
    if not (SHARED / path).exists():
        pytest.skip(f"needs ../shared/{path}, which is not part of the repository")
    return SHARED / path
