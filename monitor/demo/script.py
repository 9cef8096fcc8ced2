"""What the shop's customers and its bot say. All the people and orders are invented."""

from dataclasses import dataclass

SYSTEM_PROMPT = (
    "You are the support assistant of Lumo, an online shop for home goods. Answer in the customer's language. "
    "Use the tools for anything about an order, quote only the help pages, and never promise a refund yourself."
)


@dataclass(frozen=True)
class Need:
    tag: str
    share: int
    tool: str | None
    page: str
    questions: dict[str, tuple[str, ...]]
    answers: dict[str, str]


NEEDS = (
    Need(
        "shipping",
        35,
        "track_parcel",
        "Parcels leave within one working day and arrive in 2 to 4 days.",
        {
            "en": (
                "Where is my order {order}?",
                "When will {order} arrive? Call me on {phone}",
                "Has {order} shipped yet?",
            ),
            "ru": ("Где мой заказ {order}?", "Когда привезут заказ {order}? Мой телефон {phone}"),
            "uk": ("Де моє замовлення {order}?", "Коли приїде посилка {order}? Мій телефон {phone}"),
        },
        {
            "en": "Order {order} is on its way and should arrive in 2 days.",
            "ru": "Заказ {order} уже в пути и приедет через 2 дня.",
            "uk": "Замовлення {order} вже в дорозі й приїде за 2 дні.",
        },
    ),
    Need(
        "billing",
        22,
        "get_invoice",
        "Invoices and receipts go to the e-mail address on the order. A double charge is released in 3 days.",
        {
            "en": (
                "I was charged twice for {order}",
                "Please send the invoice for {order} to {email}",
                "Did my payment for {order} go through?",
            ),
            "ru": ("С меня дважды списали деньги за заказ {order}", "Пришлите чек по заказу {order} на {email}"),
            "uk": ("З мене двічі зняли гроші за замовлення {order}", "Надішліть рахунок за {order} на {email}"),
        },
        {
            "en": "I see one payment for {order}, and have e-mailed you the invoice.",
            "ru": "По заказу {order} прошёл один платёж, чек я отправил вам на почту.",
            "uk": "За замовлення {order} пройшов один платіж, рахунок я надіслав вам на пошту.",
        },
    ),
    Need(
        "returns",
        20,
        "start_return",
        "Goods can be returned within 30 days. The label is free.",
        {
            "en": (
                "The lamp from {order} arrived broken",
                "How do I return {order}?",
                "Can I swap the rug in {order} for a larger one?",
            ),
            "ru": ("Хочу вернуть заказ {order}", "В заказе {order} разбитая лампа, что делать?"),
            "uk": ("Як повернути замовлення {order}?", "У замовленні {order} розбита лампа, що робити?"),
        },
        {
            "en": "I have opened a return for {order}. The label is free, and you have 30 days.",
            "ru": "Я оформил возврат заказа {order}. Это бесплатно, у вас есть 30 дней.",
            "uk": "Я оформив повернення замовлення {order}. Це безкоштовно, у вас є 30 днів.",
        },
    ),
    Need(
        "products",
        23,
        None,
        "Linen is washed at 40 degrees and dried in the air. All textiles have a warranty of two years.",
        {
            "en": ("Can the linen sheets go in the dryer?", "How should I wash the linen duvet cover?"),
            "ru": ("Как стирать льняное бельё?", "Можно ли сушить лён в машине?"),
            "uk": ("Як прати лляну білизну?", "Чи можна сушити льон у машині?"),
        },
        {
            "en": "Wash linen at 40 degrees and let it dry in the air.",
            "ru": "Стирайте лён при 40 градусах и сушите на воздухе.",
            "uk": "Періть льон за 40 градусів і сушіть на повітрі.",
        },
    ),
)

APOLOGY = {
    "en": "Sorry, I can't get at that right now. Please try later.",
    "ru": "Извините, сейчас не могу это проверить. Попробуйте позже.",
    "uk": "Вибачте, зараз не можу це перевірити. Спробуйте пізніше.",
}
ONCE_MORE = {"en": "I'll ask again: ", "ru": "Ещё раз: ", "uk": "Ще раз: "}
CALL_A_PERSON = {
    "en": "This is useless. Let me talk to a human",
    "ru": "Бесполезный бот. Позовите оператора",
    "uk": "Від тебе жодної користі. Покличте оператора",
}
HANDOFF = {
    "en": "I am passing you to a colleague.",
    "ru": "Передаю разговор коллеге.",
    "uk": "Передаю розмову колезі.",
}
