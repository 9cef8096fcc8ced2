"""What the user was asking for when a turn went wrong. The last message alone seldom says: it is often "Yes"."""

import re
from collections.abc import Sequence

from judges import Message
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


def is_request(text: str) -> bool:
    """False for a greeting, a confirmation or a bare number."""
    words = gist(text)
    return bool(words) and words[0] not in ASSENT and not all(w in SMALL_TALK or w.isdigit() for w in words)


def needs_context(text: str) -> bool:
    """Whether the message leans on what was said before it."""
    words = gist(text)
    return not is_request(text) or len(words) < 3 or words[0] in CONTINUING or not POINTING.isdisjoint(words)


def request_of(history: Sequence[Message], last: str) -> tuple[Words, Words]:
    """The session's opening request, and the latest one if the user has since moved on."""
    said, replying = [], False
    for message in (*history, Message(role="user", content=last)):
        if message.role == "assistant" and message.content:
            replying = bool(ASKS_FOR_MORE.search(message.content)) and not OPENS_THE_FLOOR.search(message.content)
        elif message.role == "user" and message.content:
            said.append((message.content, replying))
    requests = [(gist(text), is_reply) for text, is_reply in said if is_request(text)]
    if not requests:
        return next((words for text, _ in said if (words := gist(text))), tuple(last.casefold().split())), ()
    opening = requests[0][0]
    latest = next((words for words, is_reply in reversed(requests) if not is_reply), opening)
    return opening, () if latest == opening else latest


def wording_of(history: Sequence[Message], last: str) -> Words:
    opening, latest = request_of(history, last)
    return (*opening, THEN, *latest) if latest else opening
