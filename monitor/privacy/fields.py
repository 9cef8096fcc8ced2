"""What a field's name says about its value."""

import re
from collections.abc import Callable, Collection

from monitor.privacy.cache import WordMemo
from monitor.privacy.names.handles import has_name
from monitor.privacy.recognizers.base import pattern
from monitor.privacy.recognizers.secrets import is_key
from monitor.privacy.tokens import PLACEHOLDER

# A field is one of these, or a type of personal data.
TEXT = "text"
LABEL = "label"
"""A key, id or tag. Things are grouped and matched by it, so only what is plainly personal goes."""
TEAM_NAME = "team name"
"""A name that the application or its team chose, such as a release or a tool. Only sure identifiers go."""
REFERENCE = "reference"
"""The number of an order or a parcel, however much it looks like a phone's."""
MAYBE_NAME, MAYBE_KEY = "maybe name", "maybe key"
SOMEBODY = "somebody"
"""`customer` or `author`, which may hold a name or a handle."""
USERNAME = "username"
"""It holds a handle or a name, whatever that looks like."""
USER_ID = "user id"
"""An id, which goes if it has a name in it."""
THING = "thing"
"""The name of a product, a place or the like, or a list of them. Only a clear case counts as a person."""
CALLS = "calls"
"""Tools, their calls or steps, whose `name` is a label."""
INHERITED = "inherited"
"""`number` or `value`, which mean what the enclosing field means."""
LABELS = frozenset((LABEL, TEAM_NAME, USER_ID, THING))
"""The fields in which a single word is not read as prose."""

PEOPLE = """customer|client|user|passenger|guest|patient|recipient|receiver|sender|contact|holder|cardholder|owner|buyer
    |payee|payer
    |author|driver|employee|member|person|student|travell?er|beneficiary|applicant|caller|doctor|host|attendee|assignee
    |manager"""
THINGS = (
    "product|brand|colou?r|hotel|restaurant|airline|airport|city|citie|town|country|region|warehouse|dish|drug|font"
)
# By themselves, these keys may hold anything.
NAMED_THINGS = "item|variant|collection|plan|store|shop|company|state|theme|project|app"
# Each is matched against the last words of a key, in lower case and joined by underscores.
ENDINGS = {
    USERNAME: "(?:user|nick)_?names?",
    "PERSON": rf"""(?:first|last|middle|given|family|full|maiden|legal|sur|fore|second|real|billing|shipping|[fl]
        |{PEOPLE})_?names?
        |patronymic|name_on_card|card_?holder|fio|pib|фио|піб|фамилия|отчество|прізвище|по_батькові|имя|ім_?я""",
    "EMAIL": "e_?mail(?:_address)?",
    "PHONE": """(?:(?:tele|cell|mobile)?phone|mobile|tel|fax|msisdn|whatsapp|viber)s?(?:_?(?:number|num|no))?|телефона?
        |тел""",
    "CREDIT_CARD": "(?<!gift_)(?<!loyalty_)(?:card|cc)(?:_?(?:number|num|no))?|pan|карт[аы]|картк[аи]",
    "IBAN": "iban|bank_account(?:_number)?|routing_number|sort_code",
    "NATIONAL_ID": """(?:ssn|social_security|national_insurance|nino|nhs|passport|drivers?_(?:s_)?licen[cs]e
        |driving_licen[cs]e
        |snils|inn|ipn|rnokpp|i?tin|utr)(?:_?(?:number|num|no|id))?|(?:tax|national|taxpayer)_?(?:id|number|code)
        |паспорта?|инн|іпн|снилс|рнокпп""",
    "DATE_OF_BIRTH": "dob|birth_?(?:date|day)|date_of_birth|born|(?:дата|день)_(?:рождения|народження)",
    "ADDRESS": """(?<!ip_)(?<!mac_)(?<!server_)(?<!peer_)(?<!client_)(?<!local_)(?<!wallet_)
        (?:addr(?:ess)?(?:es)?|street)(?:_?line)?(?:_?\\d)?|zip(?:_?code)?|post(?:al)?_?code|адреса?|улица|вулиця""",
    "SECRET": """pass(?:word|wd|code|phrase)|pwd|pin(?:_code)?|cv[vc]2?|otp|secret|(?:api|secret|private|access)_?key
        |(?:access|refresh|auth|id|session|api|bearer)_token|authorization|cookies?|security_(?:code|answer)|пароль""",
    MAYBE_KEY: "token|credentials?",
    REFERENCE: """(?:order|invoice|tracking|ticket|booking|reservation|transaction|item|product|shipment|parcel|payment
        |request)
        (?:_?(?:ids?|number|num|no))?|sku|ean|upc|isbn|imei|barcode|ttn|amount|total|price|timestamp|created
        |(?:cre|upd)ated_at""",
    USER_ID: rf"(?:{PEOPLE}|enduser|account|profile)_?ids?|uid|login|handle|nick|screen_?name|(?:cre|upd)ated_by",
    THING: rf"(?:{THINGS})s?|(?:{THINGS}|{NAMED_THINGS})_?(?:name|title)s?",
    LABEL: """(?:tool|function|model|service|span|operation|agent|prompt|sdk|library|event|trace|observation
        |provider|tool_?calls?(?:_\\d+)?|(?:function|tool)s_\\d+)_name
        |ids?|tags?|model|role|kind|type|version|release|environment|provider|finish_reasons?|langgraph_node""",
    CALLS: "(?:tool|function)_?calls?|tools|functions?|steps",
    SOMEBODY: rf"(?:{PEOPLE})s?|получатель|отримувач|клиент|клієнт",
    MAYBE_NAME: "names?|first|last|given|family|signature",
}
FIELD = pattern("(?:^|_)(?:" + "|".join(f"({ending})" for ending in ENDINGS.values()) + ")$")
FIELDS = list(ENDINGS)
# The attributes in which clients give a release, an environment, a prompt, a model or a tool. A bare `model` or
# `version` may be anybody's data, and so may whatever is under `metadata`.
TEAM_ATTRIBUTE = pattern(r"""(?!.*(?:metadata|properties|context)\.)(?:.*\.)?(?:service\.(?:name|version)
    |deployment\.environment(?:\.name)?|langfuse\.(?:release|version|environment)|(?:request|response|llm)\.model
    |model\.(?:id|name)|llm\.model_name|prompt(?:_template)?\.(?:id|key|name|version)
    |(?:tool|function|tool_?calls?(?:\.\d+)?)\.name)|(?:.*\.)?(?:release|app_version)|tool_?name""")
BESIDE_A_TOOL = frozenset(("arguments", "args", "input", "parameters", "input_schema", "tool_call_id"))
BESIDE_A_THING = frozenset(
    re.findall(
        r"\w+",
        """sku price unit_price stock in_stock inStock brand product_id productId item_id variants color colour
        material quantity qty population""",
    )
)
BESIDE_A_PERSON = frozenset(("email", "phone", "dob", "age", "gender", "surname", "birthday", "user_id", "customer_id"))
INHERITING = frozenset(("number", "value", "no", "line1", "line2", "line_1", "line_2"))
NOT_OF_A_PERSON = pattern(
    r"(?:repo\w*|class|file|table|model|function|method|module|package|product|company)_full_name$"
)
KEY_WORD = re.compile(r"[A-Z]+(?![a-z])|[^\W\d_][^\W\d_A-Z]*|\d+")
LONGEST_KEY_ENDING = 48

EMPTY = pattern(r"""|n/?a|none|null|nil|unknown|undefined|string|str|integer|true|false|required|optional|anonymous
    |guest|user|redacted|admin|root|system|assistant|bot
    |not \w+|(?:is )?(?:missing|invalid)|[\W_x]+|\[.*\]|<.*>|\{.*\}|\$\{?[A-Z_]+\}?|нет|немає|не \w+""")
NUMBER = r"(?=(?:\D*\d){%d})[\w ()+./№-]{1,42}"
SHAPES = {
    "PERSON": pattern(r"[^\W\d_]+(?:[ ,.'’ʼ-]{1,2}[^\W\d_]+){0,5}\.?"),
    "EMAIL": pattern(r"[^\s@,;]{1,64}@[^\s@,;]{1,255}"),
    "PHONE": pattern(r"(?=(?:\D*\d){6})[\d ()+.-]{6,24}"),
    "CREDIT_CARD": pattern(r"\d(?:[ -]?\d){11,18}"),
    "IBAN": pattern(NUMBER % 6),
    "NATIONAL_ID": pattern(NUMBER % 5),
    "DATE_OF_BIRTH": pattern(r"(?=.*\d\d)[\w ,./:+-]{4,32}"),
    "ADDRESS": pattern(r"(?=.*\d|.* .)(?:\d{4,6}(?:-\d{4})?|[a-z\d]{5,7}|(?=.*[ ,])[^?<{]{3,160})"),
    "SECRET": pattern(r"(?:\S+ ){0,3}\S+|(?:\S+; )+\S+"),
}
HANDLE = re.compile(r"@?\w[\w.-]{2,63}")
LONGEST_VALUE = 8192


def _field_of(key: str) -> str:
    words = "_".join(KEY_WORD.findall(key[-LONGEST_KEY_ENDING:])).lower()
    if TEAM_ATTRIBUTE.fullmatch(key[:200]):
        return TEAM_NAME
    if words in INHERITING:
        return INHERITED
    if NOT_OF_A_PERSON.search(words):
        return LABEL
    # A flattened list ends in its index.
    found = FIELD.search(words) or (words[-1:].isdigit() and FIELD.search(words.rpartition("_")[0]))
    return FIELDS[found.lastindex - 1] if found and found.lastindex else TEXT


def field_reader(allowed: Collection[str]) -> Callable[[str], str]:
    """Return a function that gives a key's field. A key in `allowed`, with any dotted prefix, holds a team's name."""
    endings = tuple(f".{name.removeprefix('metadata.')}" for name in allowed)
    return WordMemo(lambda key: TEAM_NAME if f".{key}".endswith(endings) else _field_of(key)).__getitem__


def field_of_name(value: str, siblings: Collection[str], enclosing: str) -> str:
    """Return what a key that is just `name` holds, going by the keys beside it and the one that it is under."""
    if enclosing == CALLS or not BESIDE_A_TOOL.isdisjoint(siblings):
        return LABEL if " " in value else TEAM_NAME
    is_thing = enclosing == THING or (enclosing != SOMEBODY and not BESIDE_A_THING.isdisjoint(siblings))
    return THING if is_thing and BESIDE_A_PERSON.isdisjoint(siblings) else MAYBE_NAME


def type_of_whole(value: str, field: str) -> str | None:
    """Return the type of a value that its field's name gives away. A question or a remark there is not one."""
    if field == USERNAME:
        is_handle = HANDLE.fullmatch(value) and re.search(r"[^\W\d_]{3}", value) and not EMPTY.fullmatch(value)
        return "PERSON" if is_handle else type_of_whole(value, "PERSON")
    if field in (USER_ID, SOMEBODY):
        return "PERSON" if HANDLE.fullmatch(value) and not value.isalpha() and has_name(value) else None
    if field == MAYBE_KEY:
        return "SECRET" if len(value) < LONGEST_VALUE and " " not in value and is_key(value) else None
    fits = field in SHAPES and len(value) < LONGEST_VALUE and SHAPES[field].fullmatch(value)
    return field if fits and not EMPTY.fullmatch(value) and not PLACEHOLDER.search(value) else None
