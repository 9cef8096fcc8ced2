"""One module for each command or group of commands. Each module has a Typer `app`."""
