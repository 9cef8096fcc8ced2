"""Counts turns into rollups, and computes rates from them."""
