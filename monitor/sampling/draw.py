"""One fixed random number for each turn, shared by all judges."""

from hashlib import blake2b


def draw_of(turn_id: str) -> float:
    """In [0, 1). Personalised, so that it is independent of any upstream sampling on the same id."""
    return int.from_bytes(blake2b(turn_id.encode(), digest_size=6, person=b"turnwatch.draw").digest()) / 2**48
