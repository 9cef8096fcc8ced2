"""A third party's OpenID Connect provider, in a process of its own."""

import json
import sys
from contextlib import contextmanager
from pathlib import Path

from tests.support.brokers import listening
from tests.support.needs import absent
from tests.support.processes import free_port

# It fails with Authlib 1.10, which Turnwatch uses, so it needs a virtual environment of its own.
INSTALL = "python3 -m venv .venv/oidc && .venv/oidc/bin/pip install oidc-provider-mock==0.3.4 authlib==1.6.12"


@contextmanager
def oidc_provider(groups_by_person):
    """Gives the issuer's address. Its login page has a button for each person."""
    if not (program := Path(sys.prefix) / "oidc/bin/oidc-provider-mock").exists():
        absent(f"needs an OpenID Connect provider: {INSTALL}")
    people = [f"--user-claims={json.dumps({'sub': name, 'groups': own})}" for name, own in groups_by_person.items()]
    with listening([program, "--port", str(port := free_port()), "--require-nonce=true", *people], port):
        yield f"http://127.0.0.1:{port}"
