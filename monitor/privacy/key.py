"""The key behind placeholders, pseudonyms and every stored hash of raw text."""

import os
import secrets
from hashlib import blake2b
from pathlib import Path

from monitor.config import Config
from monitor.core.errors import InputError
from monitor.store import Store, state

KEY_FILE = "key"
FINGERPRINT = "key_fingerprint"
PSEUDONYM_PREFIX = "anon-"


def keyed_hash(key: bytes, purpose: str, text: str, size: int = 16) -> str:
    """Return a hash of a text under the store's key. Each `purpose` gives unrelated hashes."""
    data = f"{purpose}\0{text}".encode(errors="surrogatepass")
    return blake2b(data, key=key, digest_size=size).hexdigest()


def session_lookup(key: bytes, session_id: str) -> str:
    """Return the hash by which feedback on a turn is found from the session that it also named."""
    return keyed_hash(key, "session lookup", session_id)


def load_key(config: Config, store: Store) -> bytes:
    """Return the store's key, making one for a new store. Any other key is refused: it would split every person."""
    path = config.data_dir / KEY_FILE
    with store.read() as db:
        expected = state.get(db, FINGERPRINT)
    if expected is None:
        with store.write() as db:
            if (expected := state.get(db, FINGERPRINT)) is None:
                if not (secret := secret_of(config)):
                    write_secret(path, secret := secrets.token_urlsafe(32))
                state.put(db, FINGERPRINT, expected := _fingerprint(secret))
    if not (secret := secret_of(config)) or _fingerprint(secret) != expected:
        raise InputError(f"this store was written with another key: set TURNWATCH_KEY to it, or restore {path}")
    return derive(secret)


def secret_of(config: Config) -> str | None:
    """Return the key as text, from the settings or the key file, or None if there is none yet."""
    if config.key:
        return config.key.get_secret_value().strip()
    path = config.data_dir / KEY_FILE
    return path.read_text(encoding="utf-8").strip() if path.exists() else None


def write_secret(path: Path, secret: str) -> None:
    """Write the key to a file that only its owner can read."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    path.touch(mode=0o600)
    with path.open("w", encoding="utf-8") as file:
        print(secret, file=file, flush=True)
        os.fsync(file.fileno())


def derive(secret: str) -> bytes:
    """Return the bytes that a key is used as."""
    return blake2b(secret.encode(), digest_size=32).digest()


def _fingerprint(secret: str) -> str:
    return keyed_hash(derive(secret), "fingerprint", "", size=8)
