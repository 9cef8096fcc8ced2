"""The `scrub` command, which shows what the scrubber does to a text."""

import secrets
import sys
from typing import TYPE_CHECKING, Annotated, Any

import typer

from monitor.cli.options import ConfigFile
from monitor.cli.output import print_json

if TYPE_CHECKING:
    from monitor.privacy.scrubber import Scrubber

app = typer.Typer()


@app.command()
def scrub(
    as_json: Annotated[
        bool, typer.Option("--json", help='Read JSON Lines of {"text": …}, and print each with its spans.')
    ] = False,
    config: ConfigFile = None,
) -> None:
    """Print standard input as it would be stored, with placeholders for personal data."""
    from monitor.config.loading import load_config
    from monitor.core.errors import InputError
    from monitor.privacy.key import derive, secret_of
    from monitor.privacy.scrubber import Scrubber
    from monitor.privacy.tokens import WITHHELD

    settings = load_config(config)
    scrubber = Scrubber(settings.privacy, derive(secret_of(settings) or secrets.token_urlsafe()))
    with open(sys.stdin.fileno(), encoding="utf-8-sig", newline="", closefd=False) as lines:
        try:
            if as_json:
                for number, line in enumerate(lines, 1):
                    if line.strip():
                        print_json([_record(scrubber, line, number)])
                return
            text = lines.read()
        except UnicodeDecodeError:
            raise InputError("standard input is not UTF-8 text") from None
    sys.stdout.buffer.write((scrubbed := scrubber.text(text)).encode())
    if scrubbed == WITHHELD != text:
        print("\nturnwatch: a recognizer raised an error, so the text was withheld", file=sys.stderr)
        raise typer.Exit(1)


def _record(scrubber: "Scrubber", line: str, number: int) -> dict[str, Any]:
    from monitor.core.errors import InputError
    from monitor.core.json_values import parse_json

    try:
        given = parse_json(line)
    except InputError as error:
        raise InputError(f"line {number}: {error}") from None
    if not isinstance(given, dict) or not isinstance(given.get("text"), str):
        raise InputError(f'line {number}: expected an object with a string under "text"')
    text, findings = scrubber.findings(given["text"])
    return {"text": text, "spans": [{"start": found.start, "end": found.end, "type": found.type} for found in findings]}
