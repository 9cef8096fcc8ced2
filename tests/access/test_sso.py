"""Single sign-on against a scripted provider, whose ID tokens the test can spoil."""

import time
from urllib.parse import parse_qsl, urlsplit

import pytest
from authlib.oauth2.rfc7636 import create_s256_code_challenge
from joserfc import jwt
from joserfc.jwk import ECKey

from monitor.core.clock import HOUR
from tests.support.access import is_let_in, open_as_root, trail, visitor
from tests.support.servers import Recorder

KEY, OTHER_KEY = (ECKey.generate_key(parameters={"kid": "1"}) for _ in range(2))
ROLES = [{"group": "support", "role": "reviewer", "projects": ["shop"]}]


class Provider(Recorder):
    claims, userinfo, key, asked = None, None, KEY, None

    def answer(self, request):
        if request.path == "/token":
            verifier = dict(parse_qsl(request.body.decode()))["code_verifier"]
            if create_s256_code_challenge(verifier) != self.asked["code_challenge"]:
                return 400, {"error": "invalid_grant"}, {}
            now = int(time.time())
            usual = {"iss": self.url, "sub": "kim", "aud": "turnwatch", "iat": now, "exp": now + 600}
            claims = usual | {"nonce": self.asked["nonce"], "groups": ["support"]} | (self.claims or {})
            given = {name: value for name, value in claims.items() if value is not None}
            token = jwt.encode({"alg": "ES256", "kid": "1"}, given, self.key)
            return 200, {"access_token": "a", "token_type": "Bearer", "id_token": token}, {}
        endpoints = {f"{name}_endpoint": f"{self.url}/{name}" for name in ("authorization", "token", "userinfo")}
        metadata = {"issuer": self.url, "jwks_uri": f"{self.url}/keys", **endpoints}
        replies = {"/keys": {"keys": [KEY.as_dict(private=False)]}, "/userinfo": self.userinfo or {"sub": "kim"}}
        return 200, replies.get(request.path, metadata | {"id_token_signing_alg_values_supported": ["ES256"]}), {}


@pytest.fixture
def provider():
    with Provider() as server:
        yield server


@pytest.fixture
def open_with_sso(open_watch, provider):
    oidc = {"issuer": provider.url, "client_id": "turnwatch", "client_secret": "s", "roles": ROLES}
    return lambda **settings: open_as_root(open_watch, {"oidc": oidc | settings})


def sign_in(client, provider, **reply):
    started = client.get("/login/sso", params={"next": "/turns?q=a%20b"})
    provider.asked = dict(parse_qsl(urlsplit(started.headers["location"]).query))
    return client.get(provider.asked["redirect_uri"], params={"code": "c", "state": provider.asked["state"]} | reply)


def test_a_group_gives_its_role_until_the_login_expires_or_the_mapping_goes(open_with_sso, provider):
    kim = visitor(watch := open_with_sso())
    assert sign_in(kim, provider).headers["location"] == "/turns?q=a%20b"
    assert "reviewer in shop" in kim.get("/account").text
    assert "reviewer in shop" in watch.http.get("/people").text
    assert trail(watch) == [("kim", "login.start", None)]
    cookie = f"turnwatch_login={kim.cookies['turnwatch_login']}"
    assert is_let_in(visitor(open_with_sso(), cookie=cookie))
    assert not is_let_in(visitor(open_with_sso(roles=[]), cookie=cookie))
    watch.now += 12 * HOUR
    assert not is_let_in(kim)


@pytest.mark.parametrize(
    ("claims", "cause"),
    [
        ({"nonce": "another"}, "nonce"),
        ({"nonce": None}, "nonce"),
        ({"aud": "another"}, "aud"),
        ({"aud": "another", "azp": "turnwatch"}, "aud"),
        ({"iss": "another"}, "iss"),
        ({"exp": 1_700_000_000}, "expired"),
        ({"groups": ["sales"]}, "none of your groups"),
        ({"groups": None}, "no groups"),
    ],
)
def test_a_wrong_id_token_is_refused(open_with_sso, provider, claims, cause):
    kim, provider.claims = visitor(open_with_sso()), claims
    refused = sign_in(kim, provider)
    assert refused.status_code in (401, 403)
    assert cause in refused.text.partition('role="alert"')[2].partition("</p>")[0]
    assert not is_let_in(kim)


def test_a_wrong_state_browser_or_signature_is_refused(open_with_sso, provider):
    kim = visitor(watch := open_with_sso())
    assert sign_in(kim, provider, state="another").status_code == 400
    callback, state = provider.asked["redirect_uri"], provider.asked["state"]
    assert visitor(watch).get(callback, params={"code": "c", "state": state}).status_code == 400
    assert kim.get(callback, params={"code": "c", "state": state[:-1]}).status_code == 400
    assert not any(request.path == "/token" for request in provider.requests)
    provider.key = OTHER_KEY
    assert sign_in(kim, provider).status_code == 401
    assert not is_let_in(kim)


@pytest.mark.parametrize(
    ("settings", "claims", "userinfo", "name"),
    [
        ({}, {"groups": None}, {"sub": "kim", "groups": "support", "email": "kim@example.com"}, "kim@example.com"),
        ({}, {"email": "boss@example.com", "email_verified": False}, None, "kim"),
        ({"groups_claim": "realm.roles"}, {"groups": None, "realm": {"roles": ["support"]}}, None, "kim"),
        ({"name_claim": "upn"}, {"upn": "k.lee", "email": "kim@example.com"}, None, "k.lee"),
    ],
)
def test_names_and_groups_are_found_where_providers_put_them(open_with_sso, provider, settings, claims, userinfo, name):
    watch, provider.claims, provider.userinfo = open_with_sso(**settings), claims, userinfo
    assert sign_in(visitor(watch), provider).status_code == 303
    assert trail(watch) == [(name, "login.start", None)]


def test_a_provider_that_is_down_is_explained(open_with_sso, provider):
    provider.answer = lambda _request: (503, {}, {})
    page = visitor(open_with_sso()).get("/login/sso")
    assert (page.status_code, "HTTP 503" in page.text) == (502, True)
