"""Replays golden cases against the application, and decides whether it may be released."""
