"""Prepares a batch for scrubbing: decodes messages, joins streams and removes media."""
