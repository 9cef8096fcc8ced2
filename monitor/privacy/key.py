"""The key behind placeholders, pseudonyms and every stored hash of raw text."""

import os
import secrets
from hashlib import blake2b
from pathlib import Path

from monitor.config import Config
from monitor.errors import InputError
from monitor.store import Store, state

KEY_FILE = "key"
FINGERPRINT = "key_fingerprint"


def keyed_hash(key: bytes, purpose: str, text: str, size: int = 16) -> str:
    data = f"{purpose}\0{text}".encode(errors="surrogatepass")
    return blake2b(data, key=key, digest_size=size).hexdigest()


def load_key(config: Config, store: Store) -> bytes:
    """Return the store's key, making one for a new store. Any other key is refused: it would split every person."""
    path = config.data_dir / KEY_FILE
    with store.read() as db:
        expected = state.get(db, FINGERPRINT)
    if expected is None:
        with store.write() as db:
            if (expected := state.get(db, FINGERPRINT)) is None:
                expected = _fingerprint(_given_key(config, path) or _new_key(path))
                state.put(db, FINGERPRINT, expected)
    key = _given_key(config, path)
    if key is None or _fingerprint(key) != expected:
        raise InputError(f"this store was written with another key: set TURNWATCH_KEY to it, or restore {path}")
    return key


def _given_key(config: Config, path: Path) -> bytes | None:
    if config.key:
        return _derive(config.key.get_secret_value())
    return _derive(path.read_text()) if path.exists() else None


def _new_key(path: Path) -> bytes:
    secret = secrets.token_urlsafe(32)
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    path.touch(mode=0o600)
    with path.open("w") as file:
        print(secret, file=file, flush=True)
        os.fsync(file.fileno())
    return _derive(secret)


def _derive(secret: str) -> bytes:
    return blake2b(secret.strip().encode(), digest_size=32).digest()


def _fingerprint(key: bytes) -> str:
    return keyed_hash(key, "fingerprint", "", size=8)
