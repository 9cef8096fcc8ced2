"""Judges' versions. A new version starts a new series."""

import json
from hashlib import blake2b


def version_of(*definition: object) -> str:
    spelled = json.dumps(definition, sort_keys=True, default=str)
    return blake2b(spelled.encode(), digest_size=4).hexdigest()
