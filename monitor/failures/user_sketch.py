"""Counts distinct users over many hours from a small sketch of each, by keeping the smallest hashes (KMV)."""

from collections.abc import Iterable
from hashlib import blake2b

import numpy as np

KEPT = 256
"""A count below this is exact. Above it, the standard error is about 6%."""


def sketch_of(users: Iterable[str], hashing_key: bytes) -> bytes:
    """Return the sketch of some users."""
    hashes = b"".join(blake2b(user.encode(), key=hashing_key[:64], digest_size=4).digest() for user in set(users))
    return np.unique(np.frombuffer(hashes, "<u4"))[:KEPT].tobytes()


def merge_sketches(sketches: Iterable[bytes]) -> bytes:
    """Return the sketch of all these sketches' users."""
    return np.unique(np.frombuffer(b"".join(sketches), "<u4"))[:KEPT].tobytes()


def count_users(sketches: Iterable[bytes]) -> int:
    """Return the number of distinct users in all the sketches together."""
    smallest = np.frombuffer(merge_sketches(sketches), "<u4")
    return len(smallest) if len(smallest) < KEPT else max(KEPT, round((KEPT - 1) * 2**32 / int(smallest[-1])))
