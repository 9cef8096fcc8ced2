"""Sends alerts and digests to the configured channels."""
