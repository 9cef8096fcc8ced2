"""What a user's message says outright: that they want a person, or have had enough of the assistant."""

import re

from monitor.signals.cues import Text

# Code and quotations are material to work on, not the user's own voice.
QUOTED = re.compile(r'```.{0,2000}?```|"[^"\n]{12,300}"|«[^»\n]{12,300}»|“[^”\n]{12,300}”', re.DOTALL)
LONGEST_READ = 2000


def own_words(message: str) -> Text:
    if len(message) > 2 * LONGEST_READ:
        message = f"{message[:LONGEST_READ]}\n{message[-LONGEST_READ:]}"
    return Text(QUOTED.sub(" 0 ", message))


def request_for_person(message: Text) -> str | None:
    """The words that ask for a person, if any."""
    return message.find_unless("asks_for_person", "no_request")


def frustration_in(message: Text) -> str | None:
    """The words that show frustration with the assistant, if any.

    An outburst that names no target counts only if the message offers no other, such as a late parcel.
    """
    found = message.find("at_assistant")
    if not found and (found := message.find("exasperated")) and message.find("elsewhere"):
        return None
    return found[0].strip() if found and not message.find("not_blaming") else None
