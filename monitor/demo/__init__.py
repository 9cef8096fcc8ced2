"""A generated shop's support bot, to show the monitor at work."""
