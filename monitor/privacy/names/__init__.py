"""Finds people's names with a word list and a small learned classifier. `tests/privacy/training` builds both."""
