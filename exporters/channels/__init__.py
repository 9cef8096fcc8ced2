"""Channels that notices go to. They format and send; retries belong to the caller."""
