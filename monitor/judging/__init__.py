"""Runs the configured judges on stored turns."""
