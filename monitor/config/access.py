"""Who may send and who may read."""

from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, IPvAnyNetwork, SecretStr, field_validator, model_validator

from monitor.config.section import Section
from monitor.core.roles import Role

Secret = Annotated[SecretStr, Field(min_length=1)]
NonEmpty = Annotated[str, Field(min_length=1)]
ProjectNames = Annotated[tuple[NonEmpty, ...], Field(min_length=1)]


class IngestToken(Section):
    token: Secret | None = None
    """Sent as `Authorization: Bearer`."""
    public_key: str | None = None
    """With `secret_key`, the pair that a Langfuse SDK sends."""
    secret_key: Secret | None = None
    """The secret half of that pair."""
    project: NonEmpty = "default"
    """The project that this token sends to. It cannot write to any other."""

    @model_validator(mode="after")
    def _is_a_token_or_a_pair(self) -> Self:
        if bool(self.token) == bool(self.secret_key) or bool(self.public_key) != bool(self.secret_key):
            raise ValueError("give either 'token', or both 'public_key' and 'secret_key'")
        return self


class ApiTokenConfig(Section):
    token: Secret
    """Sent as `Authorization: Bearer`. A token for all projects may be written alone, without this key."""
    projects: ProjectNames | None = None
    """The projects that the token may use. By default, all."""
    name: NonEmpty | None = None
    """What the audit trail calls it. By default its place in the list, such as `admin_tokens[0]`."""


def _as_mapping(given: Any) -> Any:
    return given if isinstance(given, dict | ApiTokenConfig) else {"token": given}


ApiToken = Annotated[ApiTokenConfig, BeforeValidator(_as_mapping, json_schema_input_type=ApiTokenConfig | str)]


class RoleMapping(Section):
    group: NonEmpty | None = None
    """Everybody in this group gets the role. Give either this or `user`."""
    user: NonEmpty | None = None
    """This one person gets the role. Capital letters make no difference."""
    role: Role
    """A viewer reads. A reviewer also labels, decides cases and handles alerts. An admin also erases and manages."""
    projects: ProjectNames | None = None
    """The projects in which they get the role. By default, all."""

    @model_validator(mode="after")
    def _names_a_group_or_a_user(self) -> Self:
        if bool(self.group) == bool(self.user):
            raise ValueError("give either 'group' or 'user'")
        return self


class ProxyConfig(Section):
    header: str
    """The header in which the proxy names the reader, such as `X-Forwarded-User`."""
    addresses: Annotated[tuple[IPvAnyNetwork, ...], Field(min_length=1)]
    """The proxy's own addresses or networks. From anywhere else the header is ignored."""
    groups_header: str | None = None
    """The header in which the proxy lists the reader's groups, separated by commas, such as `X-Forwarded-Groups`."""
    roles: tuple[RoleMapping, ...] | None = None
    """Who gets which role. If you leave it out, everybody who has never had an account is an admin of all projects."""

    @model_validator(mode="after")
    def _can_learn_groups(self) -> Self:
        if not self.groups_header and any(mapping.group for mapping in self.roles or ()):
            raise ValueError("'roles' names a group, so set 'groups_header' to the header that lists groups")
        return self


class OidcConfig(Section):
    issuer: str
    """The provider's address, under which it serves `/.well-known/openid-configuration`."""
    client_id: NonEmpty
    """The client id that the provider gave when you registered Turnwatch, with the redirect URI
    `PUBLIC_URL/login/sso/callback`.
    """
    client_secret: Secret | None = None
    """The client secret from the same registration. Leave it out for a public client."""
    roles: tuple[RoleMapping, ...] = ()
    """Who gets which role. A person who matches no entry cannot log in."""
    scopes: tuple[NonEmpty, ...] = ("email", "profile")
    """What to ask for besides `openid`. Some providers send groups only when `groups` is among these."""
    groups_claim: NonEmpty = "groups"
    """The claim that lists a person's groups. Use dots for a nested one, as in `realm_access.roles`."""
    name_claim: NonEmpty | None = None
    """The claim that names a person. By default the first of `email`, `preferred_username` and `sub`."""
    login_hours: Annotated[float, Field(gt=0, le=24 * 90)] = 12
    """How long a login lasts. Groups are read only at login, so a change at the provider takes up to this long."""

    @field_validator("issuer")
    @classmethod
    def _is_a_url(cls, issuer: str) -> str:
        if not issuer.startswith(("https://", "http://")):
            raise ValueError("expected an address such as https://login.example.com")
        return issuer.removesuffix("/.well-known/openid-configuration")


class AccessConfig(Section):
    password: Secret | None = None
    """A password that the team shares, with an admin's rights. `TURNWATCH_PASSWORD` overrides it."""
    ingest_tokens: tuple[IngestToken, ...] = ()
    """Tokens that can only send data. `TURNWATCH_INGEST_TOKEN` adds one for the project `default`."""
    read_tokens: tuple[ApiToken, ...] = ()
    """Tokens with the role `viewer`, which can only read."""
    admin_tokens: tuple[ApiToken, ...] = ()
    """Tokens with the role `admin`, which can read, label, handle alerts and erase."""
    oidc: OidcConfig | None = None
    """Single sign-on through an OpenID Connect provider."""
    proxy: ProxyConfig | None = None
    """A proxy that logs people in."""
    trusted_proxies: tuple[IPvAnyNetwork, ...] = ()
    """Proxies whose `X-Forwarded-For` header is trusted, so that wrong passwords are counted for each client and not
    for the proxy.
    """
    hosts: tuple[str, ...] = ()
    """Host names at which the dashboard may be opened, besides loopback and `public_url`."""

    @property
    def has_credentials(self) -> bool:
        """Whether the settings hold any credential. Accounts and created tokens are in the store instead."""
        return any((self.password, self.ingest_tokens, self.read_tokens, self.admin_tokens, self.proxy, self.oidc))
