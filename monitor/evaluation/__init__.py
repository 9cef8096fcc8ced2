"""Runs the configured judges on turns: code checks, sampling and model judges."""
