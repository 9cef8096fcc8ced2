"""Finds messages, documents and mapped fields in values of any shape."""
