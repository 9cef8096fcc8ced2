"""Langfuse as a source: a scheduled pull of traces and scores."""
