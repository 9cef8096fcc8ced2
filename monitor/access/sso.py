"""Single sign-on: OpenID Connect's authorization code flow with PKCE, through Authlib.

The state, nonce and code verifier of an attempt are keyed hashes of a random ticket that the browser keeps in a
cookie. So any process can finish an attempt that another began, and beginning one writes nothing to the store.
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import httpx2
from authlib.common.errors import AuthlibBaseError
from authlib.integrations.starlette_client import OAuth, StarletteOAuth2App

from monitor.access.logins import LoginRefusedError
from monitor.access.secrets import is_same
from monitor.config.access import OidcConfig
from monitor.privacy.key import keyed_hash
from monitor.runtime.context import Monitor

TIMEOUT_SECONDS = 10
# How far the provider's clock may differ from ours.
LEEWAY_SECONDS = 30


class SingleSignOn:
    """The client for the configured provider. Get it with `monitor.once`: it caches the provider's metadata."""

    def __init__(self, monitor: Monitor) -> None:
        assert monitor.config.access.oidc
        self._key, self._config = monitor.key, monitor.config.access.oidc
        secret, scope = self._config.client_secret, " ".join(dict.fromkeys(("openid", *self._config.scopes)))
        client = OAuth().register(
            "provider",
            client_id=self._config.client_id,
            client_secret=secret and secret.get_secret_value(),
            server_metadata_url=f"{self._config.issuer.rstrip('/')}/.well-known/openid-configuration",
            client_kwargs={"scope": scope, "code_challenge_method": "S256", "timeout": TIMEOUT_SECONDS},
        )
        assert isinstance(client, StarletteOAuth2App)
        self._client = client

    def state(self, ticket: str) -> str:
        """Return the `state` parameter of the attempt with this ticket."""
        return self._derive("state", ticket)

    async def authorization_url(self, ticket: str, redirect_uri: str) -> str:
        """Return the provider's address at which the person logs in. Raises LoginRefusedError."""
        secrets = {name: self._derive(name, ticket) for name in ("state", "nonce", "code_verifier")}
        with _explained():
            return str((await self._client.create_authorization_url(redirect_uri, **secrets))["url"])

    async def identify(self, ticket: str, redirect_uri: str, reply: Mapping[str, str]) -> tuple[str, list[str]]:
        """Check the provider's reply, and return the person's name and groups. Raises LoginRefusedError.

        Authlib checks the ID token's signature, issuer, audience, nonce and expiry.
        """
        if not ticket or not is_same(reply.get("state", ""), self.state(ticket)):
            raise LoginRefusedError("This sign-in took too long, or was not started in this browser. Try again.", 400)
        if "code" not in reply:
            raise LoginRefusedError(f"The provider did not sign you in ({reply.get('error', 'no code')[:80]}).")
        with _explained():
            verifier, nonce = self._derive("code_verifier", ticket), self._derive("nonce", ticket)
            token = await self._client.fetch_access_token(redirect_uri, code=reply["code"], code_verifier=verifier)
            if not (claims := await self._client.parse_id_token(token, nonce, leeway=LEEWAY_SECONDS)):
                raise LoginRefusedError("The provider sent no ID token, so it may not support OpenID Connect.", 502)
            # Some providers keep the ID token small, and give groups and addresses only on request.
            lacks_claims = _claim(claims, self._config.groups_claim) is None or not _name(self._config, claims)
            if lacks_claims and "userinfo_endpoint" in self._client.server_metadata:
                # Given the ID token's claims, Authlib checks that both are about the same person.
                claims.update(dict(await self._client.userinfo(token={**token, "userinfo": claims})) | claims)
        if not (name := _name(self._config, claims) or (None if self._config.name_claim else str(claims["sub"]))):
            raise LoginRefusedError(f"The provider sent no claim '{self._config.name_claim}' to name you by.", 502)
        groups = _claim(claims, self._config.groups_claim) or []
        return name, [str(group) for group in (groups if isinstance(groups, list | dict) else [groups])]

    def _derive(self, purpose: str, ticket: str) -> str:
        return keyed_hash(self._key, f"sso {purpose}", ticket, size=32)


def _name(config: OidcConfig, claims: Mapping[str, Any]) -> str | None:
    # Anybody can type somebody else's address into a profile, so one that the provider has not verified is no name.
    unverified = {"email"} if claims.get("email_verified") in (False, "false") else set()
    names = [config.name_claim] if config.name_claim else ["email", "preferred_username"]
    return next((str(value) for name in names if name not in unverified and (value := _claim(claims, name))), None)


def _claim(claims: Mapping[str, Any], path: str) -> Any:
    """Return the claim of that name (which may be a URL, with dots) or else the one at that dotted path."""
    if path in claims:
        return claims[path]
    first, _, rest = path.partition(".")
    return _claim(claims[first], rest) if isinstance(claims.get(first), Mapping) else None


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except AuthlibBaseError as error:
        raise LoginRefusedError(f"The provider's answer was refused: {error}") from None
    except (httpx2.HTTPError, ValueError, RuntimeError) as error:
        cause = f"HTTP {error.response.status_code}" if isinstance(error, httpx2.HTTPStatusError) else None
        problem = f"The sign-in provider gave no usable answer ({cause or type(error).__name__})."
        raise LoginRefusedError(f"{problem} Try again, or have an admin check access.oidc.issuer.", 502) from None
