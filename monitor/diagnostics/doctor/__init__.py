"""What `turnwatch doctor` examines. Each area's module has `examine(monitor)`, which yields findings."""
