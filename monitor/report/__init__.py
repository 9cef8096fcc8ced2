"""The numbers and records that commands, routes and pages show."""
