"""Each module has an `app` of commands."""
