"""Reports on Turnwatch's own health: the status, `doctor` and Prometheus metrics."""
