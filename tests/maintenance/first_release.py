"""The traffic behind `first_release.zip`, a store that release 0.1.0 wrote.

To write it again, run this file with a checkout of 0.1.0 as the working folder and on PYTHONPATH.
"""

import shutil
import tempfile
from contextlib import closing
from pathlib import Path

from tests.support.traffic import otlp, root_span, span
from tests.support.watch import Watch

ARCHIVE = Path(__file__).with_suffix(".zip")
SETTINGS = {"key": "a key for this fixture and nothing else, 0123456789", "ingest": {"ignore": [{"name": "warmup"}]}}
# 0.1.0 stored the first handle as it is, the second as a pseudonym, and the project `simpson` as a pseudonym.
HANDLES = ("mei_brown_7075", "james_lee_6136")
ERASED = "mei_white_2210"
THEN = "2026-12-01T11:00:00Z"


def turns_of(handle, **fields):
    ids = {"id": f"{handle}-t1", "session_id": f"{handle}-chat", "user_id": handle}
    return ids | {"input": f"wombatword {len(handle)}", "output": "Yes.", "time": THEN} | fields


def send(watch):
    for handle in HANDLES:
        watch.post("turns", turns_of(handle))
        vote = {"id": f"{handle}-vote", "turn_id": f"{handle}-t1", "name": "thumbs", "value": 0}
        watch.post("feedback", vote | {"comment": "numbatword", "time": THEN})
    watch.post("turns", [turns_of(ERASED), {"id": "p1", "project": "simpson", "input": "Hi", "output": "Hello"}])
    watch.post("feedback", {"turn_id": "never-came", "name": "why", "value": "bilbyword", "time": THEN})
    ignored = root_span(1, "dingoword", "Ready", session="warm", name="warmup")
    watch.send_otlp(otlp(ignored, span(1, 2, {"user.id": "u1"}, parent=1)))
    watch.send_otlp(otlp(span(2, 1, {"user.id": "u1", "note": "quollword"})))
    watch.run()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        with closing(Watch(Path(folder), **SETTINGS)) as watch:
            send(watch)
            watch.post("forget", {"user": ERASED})
        shutil.make_archive(str(ARCHIVE.with_suffix("")), "zip", folder)
