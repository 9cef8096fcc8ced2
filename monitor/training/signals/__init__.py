"""Builds the weights of the rephrase, escalation and frustration signals."""
