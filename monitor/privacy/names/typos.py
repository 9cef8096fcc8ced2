"""Slips in the commonest words, which no list knows and which would pass for rare names."""

COMMONEST = """about account after again also and any are been before but can cancel card change charged could delivery
does from have hello help here how just know like need not order other please password payment really refund return
should some still thank thanks that the their them then there they this very want was were what when where which why
will with would you your
вернуть где деньги доставка если заказ здравствуйте как когда можно нужно пожалуйста почему привет сколько спасибо хочу
что чтобы гроші доброго дякую замовлення коли можна повернути потрібно привіт скільки чому якщо"""


def _with_deletions(word: str) -> set[str]:
    """Two words that are one slip apart share one of these."""
    return {word, *(word[:place] + word[place + 1 :] for place in range(len(word)))}


_NEAR_COMMON = {form for word in COMMONEST.split() for form in _with_deletions(word) if len(form) > 1}


def is_typo(folded: str) -> bool:
    return not _NEAR_COMMON.isdisjoint(_with_deletions(folded))
