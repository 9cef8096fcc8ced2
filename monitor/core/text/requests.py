"""Tells a request from small talk, and reduces it to the terms that say what is wanted."""

from collections.abc import Iterable

from monitor.core.text.keywords import gist, words_in
from monitor.core.text.stems import meaning_of

LONGEST_READ = 600
PLEASANTRIES = words_in(
    "yes yeah yep yup no nope ok okay sure alright fine great correct good perfect awesome cool nice bye goodbye "
    "see later day have need help question problem assistance go ahead proceed confirm confirmed sounds right "
    "anyone think all thats everything appreciate helpful much lot "
    "да нет ладно хорошо ок отлично супер понятно пока свидания всего доброго нужна помощь помогите вопрос давайте "
    "подтверждаю так ні добре чудово зрозуміло бувай побачення потрібна допомога допоможіть питання підтверджую"
)


def request_terms(text: str) -> dict[str, str]:
    """Return the stem of each word that carries meaning, with the word as it was spelled, in the order written."""
    words = (word for word in gist(text[:LONGEST_READ]) if word.isalpha() and len(word) > 1)
    return {term: word for word in words if word not in PLEASANTRIES and (term := meaning_of(word))}


def first_request(messages: Iterable[str]) -> str | None:
    """Return the first of a user's messages that asks for something, and does not only greet, agree or thank."""
    return next((message for message in messages if request_terms(message)), None)
