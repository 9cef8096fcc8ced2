"""How the audit trail points at a customer without naming them."""

from monitor.privacy.key import keyed_hash


def customer_target(key: bytes, kind: str, id_: str) -> str:
    """Return a keyed hash of a customer's id, such as `user:3fa9…`.

    `kind` is `user` or `session`, with the id as `Scrubber.pseudonym` stores it, or `value`, with the result of
    `Scrubber.lookup`. The same customer always gives the same hash, so entries about them can still be found.
    """
    return f"{kind}:{keyed_hash(key, 'audit', f'{kind}:{id_}')}"
