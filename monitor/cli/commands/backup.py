"""The `backup` and `restore` commands."""

from pathlib import Path
from typing import Annotated

import typer

from monitor.cli.options import ConfigFile, opened
from monitor.cli.output import remark

app = typer.Typer()
Folder = Annotated[Path, typer.Argument(file_okay=False)]


@app.command()
def backup(folder: Folder, config: ConfigFile = None) -> None:
    """Copy the store and its hashing key into a new folder. It is safe to run while the server is running."""
    from monitor.maintenance.backup import back_up

    with opened(config) as monitor:
        back_up(monitor, folder)
    remark(f"Backed up to {folder}. It holds the key: guard it as you do the store.")


@app.command()
def restore(folder: Folder, config: ConfigFile = None) -> None:
    """Copy a backup or a data folder into the configured, empty store. This also moves SQLite to PostgreSQL."""
    from monitor.config.loading import load_config
    from monitor.maintenance import backup

    backup.restore(load_config(config), folder)
    remark(f"Restored {folder}.")
