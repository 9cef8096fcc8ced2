"""Finds what the user was asking for when a turn went wrong. The last message is often only "Yes"."""

import re
from collections.abc import Sequence

from judges import Message, Turn
from monitor.core.text.cues import Text
from monitor.core.text.keywords import Words, gist, words_in

ASSENT = words_in(
    "yes yeah yep yup no nope ok okay sure alright fine great correct да нет ладно хорошо ок так ні добре"
)
SMALL_TALK = ASSENT | words_in(
    "i me my you we it that this is are am to do can could would need want have some with help question problem go "
    "ahead proceed confirm confirmed sounds good right and so how there anyone one let lets "
    "мне нужна помощь помогите вопрос есть у меня давайте подтверждаю мені потрібна допомога допоможіть питання "
    "є мене підтверджую"
)
ASKS_FOR_MORE = re.compile(r"\?|\b(?:provide|confirm|let me know|укажите|уточните|вкажіть|уточніть)\b", re.IGNORECASE)
OPENS_THE_FLOOR = re.compile(
    r"anything else|how (?:can|may) i|what can i|other question|чем (?:еще |ещё )?(?:я )?могу|что-(?:то|нибудь) ещ"
    r"|чим (?:ще )?(?:я )?можу|щось ще",
    re.IGNORECASE,
)
CONTINUING = words_in("and but also then so а и но тогда і але тоді")
POINTING = words_in("it that those them one instead это этот его ее их тот це цей його її їх той")
THEN = "→"
THANKS_FOR_HELP = re.compile(r"\b(?:for|appreciate) (?:all )?(?:your|the) help", re.IGNORECASE)
SIGNS_OFF = re.compile(
    r"welcome|have a \w+ (?:day|trip|flight|evening|weekend)|feel free|hesitate|bye|take care|safe travels"
    r"|обращайтесь|всего (?:доброго|хорошего)|хорошего дня|звертайтес|гарного дня|всього найкращого",
    re.IGNORECASE,
)
SHORT_GOODBYE_WORDS, LONGEST_REQUEST = 3, 1000


def is_request(text: str) -> bool:
    """Return whether a message asks for something, as a greeting, a confirmation or a bare number does not."""
    words = gist(text)
    return bool(words) and words[0] not in ASSENT and not all(w in SMALL_TALK or w.isdigit() for w in words)


def needs_context(text: str) -> bool:
    """Return whether a message makes sense only with what was said before it."""
    words = gist(text)
    return not is_request(text) or len(words) < 3 or words[0] in CONTINUING or not POINTING.isdisjoint(words)


def is_goodbye(turn: Turn) -> bool:
    """Return whether the user only thanks the assistant or takes leave, and nothing is asked or done."""
    if turn.tool_calls or not _takes_leave(turn.input):
        return False
    # "Thanks, but it never came" has no word of asking either. The answer tells the two apart.
    return len(turn.input.split()) <= SHORT_GOODBYE_WORDS or bool(SIGNS_OFF.search(turn.output or ""))


def _takes_leave(text: str) -> bool:
    message = Text(THANKS_FOR_HELP.sub("", text))
    return bool(message.find("farewell")) and not message.find("wants")


def _user_messages(history: Sequence[Message], last: str) -> list[tuple[str, bool]]:
    """Return the user's messages, each with whether it answers a question from the assistant."""
    said, replying = [], False
    for message in (*history, Message(role="user", content=last)):
        if message.role == "assistant" and message.content:
            replying = bool(ASKS_FOR_MORE.search(message.content)) and not OPENS_THE_FLOOR.search(message.content)
        elif message.role == "user" and message.content:
            said.append((message.content, replying))
    return said


def unmet_request(history: Sequence[Message], last: str) -> str | None:
    """Return the user's latest request in their own words, on one line. None if they asked for nothing."""
    requests = [(text, is_reply) for text, is_reply in _user_messages(history, last) if is_request(text)]
    own = [text for text, is_reply in requests if (not is_reply or "?" in text) and not _takes_leave(text)]
    latest = own[-1] if own else requests[0][0] if requests else None
    return latest and " ".join(latest.split())[:LONGEST_REQUEST]


def request_of(history: Sequence[Message], last: str) -> tuple[Words, Words]:
    """Return the gist of the session's opening request, and of the latest one if the user has since moved on."""
    said = _user_messages(history, last)
    requests = [(gist(text), is_reply) for text, is_reply in said if is_request(text)]
    if not requests:
        return next((words for text, _ in said if (words := gist(text))), tuple(last.casefold().split())), ()
    opening = requests[0][0]
    latest = next((words for words, is_reply in reversed(requests) if not is_reply), opening)
    return opening, () if latest == opening else latest


def wording_of(history: Sequence[Message], last: str) -> Words:
    """Return the words by which two turns are compared: both parts of `request_of`, joined."""
    opening, latest = request_of(history, last)
    return (*opening, THEN, *latest) if latest else opening
