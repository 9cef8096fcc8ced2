"""Finds drops in the judges' scores, and tells people."""
