"""Every name that programs may depend on. `python -m tests.release.interface` adds the new ones to interface.txt."""

import inspect
import tempfile
from contextlib import closing
from importlib import import_module
from pathlib import Path

import typer.main

from monitor.cli import app
from tests.docs.reference import all_sections
from tests.support.watch import Watch

RECORD = Path(__file__).with_name("interface.txt")
PUBLIC_MODULES = ("judges", "exporters")


def commands(command, path):
    yield f"command {path}"
    for parameter in command.params:
        flags = (*parameter.opts, *parameter.secondary_opts)
        yield from (f"command {path} {flag}" for flag in flags if flag.startswith("-"))
    for name, child in getattr(command, "commands", {}).items():
        yield from commands(child, f"{path} {name}")


def routes():
    with tempfile.TemporaryDirectory() as folder, closing(Watch(Path(folder))) as watch:
        paths = watch.http.get("/api/v1/openapi.json").json()["paths"]
    for path, methods in paths.items():
        for method, operation in methods.items():
            yield (route := f"route {method.upper()} {path}")
            yield from (f"{route} ?{p['name']}" for p in operation.get("parameters", ()) if p["in"] == "query")


def python_names():
    for module in map(import_module, PUBLIC_MODULES):
        for name in module.__all__:
            yield (path := f"python {module.__name__}.{name}")
            value = getattr(module, name)
            yield from (f"{path}({argument})" for argument in arguments(value))
            if inspect.isclass(value):
                own = [base for base in value.__mro__ if base.__module__.partition(".")[0] in PUBLIC_MODULES]
                members = {member for base in own for member in vars(base)}
                yield from (f"{path}.{member}" for member in members if not member.startswith(("_", "model_")))


def arguments(value):
    if inspect.isfunction(value) or (inspect.isclass(value) and not issubclass(value, Exception)):
        return [name for name in inspect.signature(value).parameters if not name.startswith("_")]
    return getattr(value, "option_names", ())


def offered():
    settings = (f"setting {path}.{key}".replace(" .", " ") for path, s in all_sections() for key in s["properties"])
    return {*commands(typer.main.get_command(app), "turnwatch"), *routes(), *settings, *python_names()}


def recorded():
    return set(RECORD.read_text(encoding="utf-8").splitlines())


if __name__ == "__main__":
    RECORD.write_text("".join(f"{name}\n" for name in sorted(offered() | recorded())), encoding="utf-8")
