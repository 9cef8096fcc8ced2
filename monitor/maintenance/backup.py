"""Backups. One is a data folder, with a SQLite database and the key, whichever database it came from."""

from contextlib import closing
from pathlib import Path

from monitor.config import Config
from monitor.core.errors import InputError
from monitor.privacy.key import KEY_FILE, secret_of, write_secret
from monitor.runtime.context import Monitor
from monitor.store import Store, copy_database, sqlite_files
from monitor.store.engine import DATABASE_FILE


def back_up(monitor: Monitor, folder: Path) -> None:
    """The key is written last, so a folder that has it is whole."""
    if folder.exists() and any(folder.iterdir()):
        raise InputError(f"{folder} is not empty; name a new folder")
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    if monitor.store.is_postgres:
        with closing(Store.open(folder)) as target:
            copy_database.copy(monitor.store, target)
    else:
        sqlite_files.snapshot(monitor.store, folder / DATABASE_FILE)
    write_secret(folder / KEY_FILE, secret_of(monitor.config) or "")


def restore(config: Config, folder: Path) -> None:
    secret = secret_of(Config(data_dir=folder))
    if not secret or not (folder / DATABASE_FILE).exists():
        raise InputError(f"{folder} is not a backup: it needs the files {DATABASE_FILE} and {KEY_FILE}")
    if folder.resolve() == config.data_dir.resolve() and not config.database_url:
        raise InputError(f"{folder} is the store itself; set TURNWATCH_DATABASE_URL or TURNWATCH_DATA_DIR to another")
    if secret_of(config) not in (None, secret):
        where = "TURNWATCH_KEY" if config.key else config.data_dir / KEY_FILE
        raise InputError(f"{where} holds another key than the backup's; use the backup's, or an empty data folder")
    with closing(Store.open(folder)) as source, closing(Store.of(config)) as target:
        copy_database.copy(source, target)
    if secret_of(config) is None:
        write_secret(config.data_dir / KEY_FILE, secret)
