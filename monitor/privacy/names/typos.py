"""Recognises typos, which no list knows and which would pass for rare names."""

from monitor.privacy.names.lexicon import TYPO_KEY, UNLISTED, load_lexicon

COMMONEST = """about account after again also and any are been before but can cancel card change charged could delivery
does from have hello help here how just know like need not order other please password payment really refund return
should some still thank thanks that the their them then there they this very want was were what when where which why
will with would you your
вернуть где деньги доставка если заказ здравствуйте как когда можно нужно пожалуйста почему привет сколько спасибо хочу
что чтобы гроші доброго дякую замовлення коли можна повернути потрібно привіт скільки чому якщо"""


def with_deletions(word: str) -> set[str]:
    """Return a word, and each form of it with one letter left out. Two words that are one slip apart share one."""
    return {word, *(word[:place] + word[place + 1 :] for place in range(len(word)))}


_NEAR_COMMON = {form for word in COMMONEST.split() for form in with_deletions(word) if len(form) > 1}


def is_typo(folded: str) -> bool:
    """Return whether a word is one slip away from one of the very commonest."""
    return not _NEAR_COMMON.isdisjoint(with_deletions(folded))


def is_near_common_word(folded: str) -> bool:
    """Return whether a word is one slip away from any of some thousands of common words.

    Many names are too, so this is only evidence for the classifier.
    """
    get = load_lexicon().get
    return any(get(TYPO_KEY + form) is not UNLISTED for form in with_deletions(folded))
