"""The shop's customers, and what goes wrong for them."""

import random
from typing import Any

import httpx

from monitor.core.clock import FOREVER, HOUR, SECOND, iso
from monitor.demo import script
from monitor.demo.bot import PROJECT, Bot, DemoChat, Fault
from monitor.demo.script import Need

FIX_AGE, NEW_PROMPT_AGE = 42 * HOUR, 26 * HOUR
RELEASE_AGES = {"v39": FOREVER, "v40": 54 * HOUR, "v41": FIX_AGE, "v42": 8 * HOUR}
"""How long before the demo's start each release went out. v40 broke returns, v41 fixed them, and v42 broke billing."""
RELEASE_FAULTS: dict[tuple[str, str], tuple[Fault, float]] = {
    ("v40", "returns"): ("conflict", 0.35),
    ("v42", "billing"): ("bad_request", 0.6),
}
"""By release and tag, the fault and the share of turns that it hits."""
USUAL_FAULTS: dict[Fault, float] = {"timeout": 0.025, "cut_off": 0.015, "silence": 0.008, "loop": 0.01, "leak": 0.002}


class Shop:
    """Plays customers' visits against the bot, and sends their feedback."""

    def __init__(self, url: str, started: int) -> None:
        self._url, self._started = url, started
        self._random = random.Random(7)
        self._bot = Bot(url, RELEASE_AGES, self._random)
        self._feedback: list[dict[str, Any]] = []

    def flush(self) -> None:
        """Send the traces and the feedback that are still waiting."""
        self._bot.flush()
        feedback, self._feedback = self._feedback, []
        httpx.post(f"{self._url}/api/v1/feedback", json=feedback, timeout=30, trust_env=False)

    def report_fix(self) -> bool:
        """Say, as the shop's engineer would, when the fix for returns shipped. False if its mode is not listed yet."""
        url = f"{self._url}/api/v1/failure-modes"
        with httpx.Client(timeout=30, trust_env=False) as http:
            modes = http.get(url).json().get("items", [])
            ids = [mode["id"] for mode in modes if "409 Conflict" in mode["title"]]
            shipped = {"time": iso(self._started - FIX_AGE)}
            return bool(ids) and http.post(f"{url}/{ids[0]}/fix-shipped", json=shipped).is_success

    def converse(self, time: int) -> None:
        """Play one customer's visit, for one thing or two."""
        pick, age = self._random, self._started - time
        chat = DemoChat(
            session_id=f"chat-{pick.getrandbits(40):010x}",
            customer=pick.randrange(1000, 9999),
            order=f"W{pick.randrange(10_000, 99_999)}",
            language=pick.choice(("en", "en", "ru", "uk")),
            release=[name for name, own in RELEASE_AGES.items() if age <= own][-1],
            prompt="support@8" if age <= NEW_PROMPT_AGE else "support@7",
            time=time,
        )
        first, second = pick.sample(script.NEEDS, 2)
        helped = self._ask(chat, first) and (second.tag == first.tag or pick.random() > 0.12 or self._ask(chat, second))
        self._report(chat, "resolved", helped and pick.random() < 0.9, session_id=chat.session_id)
        bought = helped and pick.random() < (0.3 if first.tag == "products" else 0.04)
        self._report(chat, "converted", bought, session_id=chat.session_id)

    def _ask(self, chat: DemoChat, need: Need) -> bool:
        """Play one question, and return whether the customer was helped.

        After a bad answer, some customers ask again and some ask for a person.
        """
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
        if (own := RELEASE_FAULTS.get((chat.release, need.tag))) and self._random.random() < own[1]:
            return own[0]
        possible = (fault for fault in USUAL_FAULTS if need.tool or fault not in ("timeout", "loop"))
        return next((fault for fault in possible if self._random.random() < USUAL_FAULTS[fault]), None)

    def _report(self, chat: DemoChat, name: str, value: bool, **about: str) -> None:
        self._feedback.append({"project": PROJECT, "name": name, "value": value, "time": iso(chat.time), **about})
