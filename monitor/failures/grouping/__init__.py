"""Puts each failure in a mode: by its fingerprint, by the request behind it, or by asking a model."""
