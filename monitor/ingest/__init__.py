"""Decodes what clients send into parts, stores them scrubbed, and settles traces into turns."""
