"""Talks to models' providers through pydantic-ai. Importing its modules takes seconds, so do it only to make a call."""
