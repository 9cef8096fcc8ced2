"""Finds changes for the worse, and tells people."""
