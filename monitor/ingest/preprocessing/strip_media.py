"""Takes inline media and overlong text out of values, before the scrubber has to read them."""

import re
from collections import Counter
from typing import Any

MAX_TEXT_LENGTH = 1_000_000
SHORTEST_BARE = 1024
NOTE = re.compile(r"\[(?:[\w.+-]+/[\w.+-]+|binary data), [\d.]+ [kM]?B, removed\]")
_DATA_URI = re.compile(r"data:([\w.+-]{1,40}/[\w.+-]{1,80})(?:;[\w=.-]{1,60}){0,4};base64,([A-Za-z0-9+/_-]*=*)")
_BARE = re.compile(rf"(?<![A-Za-z0-9+/])[A-Za-z0-9+/]{{{SHORTEST_BARE},}}=*")
_SIGNATURES = {"iVBORw0": "image/png", "/9j/": "image/jpeg", "R0lGOD": "image/gif", "JVBERi": "application/pdf"}


def media_note(media_type: str | None, size: int) -> str:
    """Return the text that stands in for removed media."""
    amount = f"{size} B" if size < 1000 else f"{size / 1e3:.0f} kB" if size < 1e6 else f"{size / 1e6:.1f} MB"
    return f"[{media_type or 'binary data'}, {amount}, removed]"


def strip_media(value: Any, counts: Counter[str]) -> Any:
    """Replace inline media and shorten overlong texts.

    Containers are changed in place. `counts` gains `removed_media` and `shortened_texts`.
    """
    if type(value) is str:
        return _text(value, counts)
    if type(value) is dict or type(value) is list:
        for key, item in value.items() if type(value) is dict else enumerate(value):
            if type(item) is not str or len(item) >= SHORTEST_BARE or ";base64," in item:
                value[key] = strip_media(item, counts)
    return value


def _text(text: str, counts: Counter[str]) -> str:
    def bare(found: re.Match[str]) -> str:
        start = found[0][:256]
        media_type = next((name for signature, name in _SIGNATURES.items() if start.startswith(signature)), None)
        if not media_type and len(set(start)) < 30:  # A run of repeated keys is text, not base64.
            return found[0]
        counts["removed_media"] += 1
        return media_note(media_type, len(found[0]) * 3 // 4)

    if ";base64," in text:
        text, removed = _DATA_URI.subn(lambda found: media_note(found[1], len(found[2]) * 3 // 4), text)
        counts["removed_media"] += removed
    # Counting spaces spares prose, which is nearly all text, the far slower search.
    if len(text) >= SHORTEST_BARE and text.count(" ") * 25 < len(text):
        text = _BARE.sub(bare, text)
    if len(text) > MAX_TEXT_LENGTH:
        counts["shortened_texts"] += 1
        # Half a card number or address would get past the scrubber, so the cut moves back to the end of a word.
        end = re.search(r"[^\W\d_] ", text[MAX_TEXT_LENGTH - 200 : MAX_TEXT_LENGTH])
        kept = MAX_TEXT_LENGTH - 200 + (end.end() if end else 0)
        text = f"{text[:kept]}[{len(text) - kept:,} more characters removed]"
    return text
