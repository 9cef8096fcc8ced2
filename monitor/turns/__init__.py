"""Builds turns from the stored parts of traces, and reads turns back."""
