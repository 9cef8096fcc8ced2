"""Decides when a rate has changed for the worse, and when it has recovered."""
