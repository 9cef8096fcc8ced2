"""Where the training scripts read public data, and where they write weights."""

import os
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SHARED = Path(os.environ.get("TURNWATCH_TEST_SHARED", ROOT.parent / "shared"))
