"""The shop's customers, and what goes wrong for them."""

import random
from typing import Any

import httpx

from monitor.core.clock import HOUR, SECOND, iso
from monitor.demo import script
from monitor.demo.bot import PROJECT, Bot, DemoChat, Fault
from monitor.demo.script import Need

GOOD_RELEASE, BAD_RELEASE, BROKEN_TAG = "v41", "v42", "billing"
BAD_RELEASE_AGE, NEW_PROMPT_AGE = 8 * HOUR, 40 * HOUR
BROKEN_SHARE = 0.6
USUAL_FAULTS: dict[Fault, float] = {"timeout": 0.025, "cut_off": 0.015, "silence": 0.008, "loop": 0.01, "leak": 0.002}


class Shop:
    def __init__(self, url: str, started: int) -> None:
        self._url, self._started = url, started
        self._random = random.Random(7)
        self._bot = Bot(url, (GOOD_RELEASE, BAD_RELEASE), self._random)
        self._feedback: list[dict[str, Any]] = []

    def flush(self) -> None:
        self._bot.flush()
        feedback, self._feedback = self._feedback, []
        httpx.post(f"{self._url}/api/v1/feedback", json=feedback, timeout=30, trust_env=False)

    def converse(self, time: int) -> None:
        """One customer's visit, for one thing or two."""
        pick, age = self._random, self._started - time
        chat = DemoChat(
            session_id=f"chat-{pick.getrandbits(40):010x}",
            customer=pick.randrange(1000, 9999),
            order=f"W{pick.randrange(10_000, 99_999)}",
            language=pick.choice(("en", "en", "ru", "uk")),
            release=BAD_RELEASE if age <= BAD_RELEASE_AGE else GOOD_RELEASE,
            prompt="support@8" if age <= NEW_PROMPT_AGE else "support@7",
            time=time,
        )
        first, second = pick.sample(script.NEEDS, 2)
        helped = self._ask(chat, first) and (second.tag == first.tag or pick.random() > 0.12 or self._ask(chat, second))
        self._report(chat, "resolved", helped and pick.random() < 0.9, session_id=chat.session_id)
        bought = helped and pick.random() < (0.3 if first.tag == "products" else 0.04)
        self._report(chat, "converted", bought, session_id=chat.session_id)

    def _ask(self, chat: DemoChat, need: Need) -> bool:
        """After a bad answer, some ask again and some call for a person. Returns whether they were helped."""
        pick = self._random
        details = {
            "order": chat.order,
            "item": chat.says(pick.choice(script.ITEMS)),
            "email": f"buyer{chat.customer}@example.com",
            "phone": f"+380 67 555 {chat.customer}",
        }
        question, answer = (chat.says(line).format(**details) for line in (need.question, need.answer))
        if self._is_answered(chat, need, question, answer):
            return True
        if pick.random() < 0.4 and self._is_answered(chat, need, chat.says(script.ONCE_MORE) + question, answer):
            return True
        if pick.random() < 0.4:
            self._bot.hand_over(chat, need)
        return False

    def _is_answered(self, chat: DemoChat, need: Need, question: str, answer: str) -> bool:
        pick, fault = self._random, self._fault(chat, need)
        turn_id = self._bot.answer(chat, need, question, answer, fault)
        chat.time += pick.randrange(3, 9) * SECOND
        if pick.random() < (0.3 if fault else 0.1):
            self._report(chat, "thumbs", pick.random() < (0.05 if fault else 0.94), turn_id=turn_id)
        return not fault

    def _fault(self, chat: DemoChat, need: Need) -> Fault | None:
        if chat.release == BAD_RELEASE and need.tag == BROKEN_TAG and self._random.random() < BROKEN_SHARE:
            return "bad_request"
        possible = (fault for fault in USUAL_FAULTS if need.tool or fault not in ("timeout", "loop"))
        return next((fault for fault in possible if self._random.random() < USUAL_FAULTS[fault]), None)

    def _report(self, chat: DemoChat, name: str, value: bool, **about: str) -> None:
        self._feedback.append({"project": PROJECT, "name": name, "value": value, "time": iso(chat.time), **about})
