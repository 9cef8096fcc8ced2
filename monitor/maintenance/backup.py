"""Backups. One is a data folder, with a SQLite database and the key, whichever database it came from."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from monitor.config import Config
from monitor.core.errors import InputError, UnavailableError
from monitor.privacy.key import KEY_FILE, load_key, secret_of, write_secret
from monitor.runtime.context import Monitor
from monitor.store import Store, copy_database, migrations, sqlite_files
from monitor.store.engine import DATABASE_FILE, DamagedStoreError


def back_up(monitor: Monitor, folder: Path) -> None:
    """Copy the store and its key into a new or empty folder. A damaged store is refused.

    The key is written last, so a folder that has it is whole. A backup that fails leaves the folder empty.
    """
    if folder.exists() and any(folder.iterdir()):
        raise InputError(f"{folder} is not empty; name a new folder")
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    try:
        if monitor.store.is_postgres:
            with closing(Store.open(folder)) as target:
                copy_database.copy(monitor.store, target)
        else:
            sqlite_files.check_integrity(monitor.store)
            sqlite_files.snapshot(monitor.store, folder / DATABASE_FILE)
        write_secret(folder / KEY_FILE, secret_of(monitor.config) or "")
    except (UnavailableError, OSError) as error:
        for partial in (*folder.glob(f"{DATABASE_FILE}*"), *folder.glob(KEY_FILE)):
            partial.unlink()
        raise UnavailableError(f"no backup was made: {error}") from None


def restore(config: Config, folder: Path) -> None:
    """Copy a backup into the configured store, which must hold no traces. The backup is checked first."""
    secret, file = secret_of(Config(data_dir=folder)), folder / DATABASE_FILE
    if not secret or not file.exists():
        raise InputError(f"{folder} is not a backup: it needs the files {DATABASE_FILE} and {KEY_FILE}")
    if not file.stat().st_size:
        raise InputError(f"{file} is empty (0 bytes), so nothing was restored; use another backup")
    if folder.resolve() == config.data_dir.resolve() and not config.database_url:
        raise InputError(f"{folder} is the store itself; set TURNWATCH_DATABASE_URL or TURNWATCH_DATA_DIR to another")
    if secret_of(config) not in (None, secret):
        where = "TURNWATCH_KEY" if config.key else config.data_dir / KEY_FILE
        raise InputError(f"{where} holds another key than the backup's; use the backup's, or an empty data folder")
    with _opened_backup(folder) as source:
        load_key(Config(data_dir=folder), source)
        with closing(Store.of(config)) as target:
            copy_database.copy(source, target)
    if secret_of(config) is None:
        write_secret(config.data_dir / KEY_FILE, secret)


@contextmanager
def _opened_backup(folder: Path) -> Iterator[Store]:
    with closing(Store.connect(folder)) as backup:
        try:
            sqlite_files.check_integrity(backup)
        except DamagedStoreError:
            raise InputError(f"{backup.file} is damaged, so nothing was restored; use another backup") from None
        revision = migrations.revision(backup)
        if revision is None:
            raise InputError(f"{backup.file} holds no Turnwatch store, so nothing was restored")
        if revision == migrations.HEAD:
            yield backup
            return
        # A copy is migrated, since the release that made the backup must still be able to restore it.
        with TemporaryDirectory(prefix="turnwatch-restore-") as scratch:
            sqlite_files.snapshot(backup, Path(scratch, DATABASE_FILE))
            with closing(Store.open(Path(scratch))) as migrated:
                yield migrated
