"""One request, as different customers would type it."""

import string

PROBLEMS = [
    "Where is my order {order}?",
    "I want to cancel order {order}",
    "How do I block my card?",
    "How do I unblock my card?",
    "I was charged twice for order {order}",
    "The app shows error 403 when I log in",
    "The app shows error 500 when I log in",
    "Can I change the delivery address for {order}?",
    "My discount code does not work",
    "How long does a refund take?",
    "Do you ship to Canada?",
    "I forgot my password and cannot sign in",
    "The lamp from order {order} arrived broken",
    "Send me the invoice for {order}",
    "Где мой заказ {order}?",
    "Как включить уведомления о доставке?",
    "Как выключить уведомления о доставке?",
    "Як повернути замовлення {order}?",
    "Чи можна оплатити частинами?",
    "Delete my account and all my data",
]
OPENINGS = ["", "", "Hi! ", "Hello, ", "Good morning. ", "Hi, I'm {name}. ", "My name is {name}. ", "Добрый день! "]
CLOSINGS = ["", "", " Thanks!", " Thank you", " please", "??"]
NAMES = ["Anna Smith", "John", "Priya Patel", "Olena", "Marco Rossi", "David Miller"]
CYRILLIC = "абвгдежзиклмнопрстуфхцчшя"


def with_typo(text, pick):
    """Drop, add, replace or swap a letter, anywhere."""
    at = pick.choice([index for index, letter in enumerate(text) if letter.isalpha()])
    letter = pick.choice(string.ascii_lowercase if text[at].isascii() else CYRILLIC)
    before, here, after = text[:at], text[at], text[at + 1 :]
    return before + pick.choice([after, letter + here + after, letter + after, after[:1] + here + after[1:]])


def varied(problem, pick):
    if pick.random() < 0.3:
        problem = with_typo(problem.replace("{order}", "%"), pick).replace("%", "{order}")
    problem = pick.choice([str, str, str.lower, str.upper])(problem).replace("{ORDER}", "{order}")
    order = pick.choice(["W", "#", "ORD-", ""]) + str(pick.randrange(10_000, 999_999))
    return (pick.choice(OPENINGS) + problem + pick.choice(CLOSINGS)).format(name=pick.choice(NAMES), order=order)
