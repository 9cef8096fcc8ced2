"""The long-running processes: `serve` and `worker`."""
