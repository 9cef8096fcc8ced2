"""Turns the bytes and records that clients send into batches of parts."""
