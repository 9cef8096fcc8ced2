"""People and programs with roles, for tests of who may do what."""

from fastapi.testclient import TestClient

PASSWORD = "correct horse battery"
ROOT_TOKEN = "root-token"
ACCESS = {"admin_tokens": [{"token": ROOT_TOKEN, "name": "root"}]}


def bearer(token):
    return {"authorization": f"Bearer {token}"}


def open_as_root(open_watch, access=None, **config):
    """A monitor that needs credentials, whose own client is an admin of all projects."""
    watch = open_watch(access=ACCESS | (access or {}), **config)
    watch.http.headers.update(bearer(ROOT_TOKEN))
    return watch


def visitor(watch, address="127.0.0.1", **headers):
    """A new client with no credential, which does not follow redirects."""
    return TestClient(
        watch.http.app, base_url="http://127.0.0.1:4318", client=(address, 1), follow_redirects=False, headers=headers
    )


def add_person(watch, name, role, projects=None, password=PASSWORD):
    watch.post("users", {"name": name, "password": password, "roles": [{"role": role, "projects": projects}]})


def logged_in(watch, name, password=PASSWORD):
    client = visitor(watch)
    assert client.post("/login", data={"name": name, "password": password}).status_code == 303
    return client


def with_token(watch, role, projects=None):
    """A client with a newly created token."""
    created = watch.post("tokens", {"name": "-".join([role, *(projects or ())]), "role": role, "projects": projects})
    return visitor(watch, **bearer(created["token"]))


def is_let_in(client):
    status = client.get("/api/v1/turns").status_code
    assert status in (200, 401, 403)
    return status == 200


def trail(watch, **query):
    return [(entry["who"], entry["action"], entry["target"]) for entry in watch.items("audit", **query)]
