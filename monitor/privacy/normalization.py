"""One spelling for each value, so that it gets the same placeholder however it is written."""

import re

from monitor.privacy.names.lemma import lemmas
from monitor.privacy.recognizers import birth_dates, emails, phones

NOT_ALPHANUMERIC = re.compile(r"[\W_]+")


def normalise(type_: str, value: str) -> str:
    """Return the spelling from which a value's placeholder is made. Stored placeholders depend on it."""
    match type_:
        case "PERSON":
            return " ".join(sorted(lemmas(value))) or value.lower()
        case "EMAIL":
            return emails.normalise(value)
        case "PHONE":
            return phones.normalise(value)
        case "DATE_OF_BIRTH":
            return birth_dates.normalise(value)
        case "ADDRESS":
            return NOT_ALPHANUMERIC.sub(" ", value).strip().lower()
        case "SECRET":
            return value
    return NOT_ALPHANUMERIC.sub("", value).lower()
