"""IPv4 and IPv6 addresses, other than those that mean «this machine»."""

import re
from collections.abc import Iterator
from ipaddress import ip_address

from monitor.privacy.recognizers.base import DIGITS, GatedRecognizer, TokenizedText, pattern
from monitor.privacy.tokens import Span

SHAPE = re.compile(
    r"(?<![\dA-Za-z])(?<!\d\.)\d{1,3}(?:\.\d{1,3}){3}(?![\dA-Za-z]|\.\d)"
    r"|(?<!\w)(?<![\da-fA-F]:)[\da-fA-F]{3,4}(?::[\da-fA-F]{0,4}){2,7}(?<=[\da-fA-F])(?!\w)"
)
VERSION = pattern(r"""(?:\b(?:v|ver|version|build|release|firmware|update|upgraded?|updated|section|clause|chrome
    |верси\w+|версі\w+|прошивк\w|сборк\w|збірк\w|обнов\w+|онов\w+|пункт\w*)\b\W{0,3}(?:(?:is|to|до) )?|==
    |[a-z]/(?=\d+\.0\.))$""")
IPV4_HINT = re.compile(r"\.\d{1,3}\.\d{1,3}\.\d")
IPV6_HINT = re.compile(r":(?::|(?:[\da-fA-F]{1,4}:){6})")


def find(reading: TokenizedText) -> Iterator[Span]:
    """Yield each IP address that is not a version number, a mask or this machine."""
    for found in SHAPE.finditer(reading.text):
        try:
            address = ip_address(found[0])
        except ValueError:
            continue
        is_version = VERSION.search(reading.text, max(0, found.start() - 20), found.start())
        is_mask = found[0].startswith("255.")
        if not (address.is_loopback or address.is_unspecified or is_version or is_mask or len(found[0]) < 7):
            yield found.span()


def _gate(reading: TokenizedText) -> object:
    return DIGITS in reading.cues and (IPV4_HINT.search(reading.text) or IPV6_HINT.search(reading.text))


IP_ADDRESSES = GatedRecognizer("IP_ADDRESS", find, gate=_gate)
