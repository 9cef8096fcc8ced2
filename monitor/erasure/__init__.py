"""Removes what was stored: one person on request, and old text on a schedule."""
