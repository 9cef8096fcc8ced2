"""Decides when a failure mode is new, when it is fixed, and when it is back."""
