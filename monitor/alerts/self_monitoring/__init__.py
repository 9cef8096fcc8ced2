"""Watches Turnwatch itself: `monitor` alerts, and the heartbeat for a dead man's switch."""
