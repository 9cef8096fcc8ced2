"""Erasure of one person, expiry of old data, and backups."""
