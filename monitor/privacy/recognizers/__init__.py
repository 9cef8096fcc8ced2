"""The built-in Presidio recognizers, one kind of personal data each."""

from monitor.privacy.recognizers import (
    addresses,
    birth_dates,
    emails,
    ip_addresses,
    national_ids,
    payments,
    persons,
    phones,
    secrets,
)

BUILT_IN = (
    secrets.SECRETS,
    emails.EMAILS,
    payments.IBANS,
    payments.CARDS,
    national_ids.NATIONAL_IDS,
    ip_addresses.IP_ADDRESSES,
    birth_dates.BIRTH_DATES,
    phones.PHONES,
    addresses.ADDRESSES,
    persons.PERSONS,
)
