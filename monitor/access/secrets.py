"""Making, hashing and comparing passwords and tokens."""

import hashlib
import hmac
import secrets
import threading
import unicodedata
from functools import cache

from argon2 import PasswordHasher
from argon2.exceptions import VerificationError

from monitor.core.errors import InputError

SHORTEST_PASSWORD, LONGEST_PASSWORD = 8, 1024

_hasher = PasswordHasher()
# Argon2 takes 64 MiB for each hash, so a burst of logins has to queue.
_hashing = threading.Semaphore(2)


def hash_password(password: str) -> str:
    """Return the Argon2id hash of a new password. Raises InputError if it is too short or too long."""
    if not SHORTEST_PASSWORD <= len(password) <= LONGEST_PASSWORD:
        raise InputError(f"password: expected from {SHORTEST_PASSWORD} to {LONGEST_PASSWORD:,} characters")
    with _hashing:
        return _hasher.hash(_normalised(password))


def is_password(given: str, password_hash: str | None) -> bool:
    """Return whether a password matches a hash.

    With no hash it takes just as long, so that the time does not tell which names have accounts.
    """
    with _hashing:
        try:
            return _hasher.verify(password_hash or _decoy_hash(), _normalised(given)) and password_hash is not None
        except VerificationError:
            return False


def _normalised(password: str) -> bytes:
    # Keyboards differ in whether they send й or ї as one character or two.
    return unicodedata.normalize("NFKC", password).encode(errors="surrogatepass")


@cache
def _decoy_hash() -> str:
    return _hasher.hash(new_secret())


def new_secret() -> str:
    """Return 256 random bits as text, for a token or a cookie."""
    return secrets.token_urlsafe(32)


def hash_secret(secret: str) -> str:
    """Return the hash under which a token or cookie is stored. They are random, so a fast hash is enough."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def is_same(given: str, secret: str) -> bool:
    """Compare in constant time."""
    return hmac.compare_digest(given.encode(errors="replace"), secret.encode())
