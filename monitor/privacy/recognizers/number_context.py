"""What the words around a number say it is. Ten digits may be a phone, a tax number or an order."""

import re

from monitor.privacy.recognizers.base import pattern

PHONE, CARD, DOCUMENT, BANK, REFERENCE = "phone", "card", "document", "bank", "reference"
REACH = 60
# A plain «account» is a bank's only right before its number: «log in to my account, the code is 1234567» is not.
ACCOUNT_NUMBER_FOLLOWS = r"(?:[\s:#№._=-]|number|num|no|is|номер|получателя|отримувача|такой|такий)*$"

# The look-ahead spares a table of numbers from trying every label at every cell.
LABEL = pattern(rf"""(?=[^\W\d_])(?<![^\W_])(?:
    (?P<{REFERENCE}>(?:gift|loyalty|sim|graphics|membership|bonus)[ _]card
    |(?:подар|бонусн|дисконтн|сим|сім)\w*[ -]карт\w*
      |(?:orders?|invoices?|tracking|track|ticket|ref|reference|sku|serial|s/n|imei|isbn|ean|upc|barcode|booking|parcel
      |confirmation|transaction|txn|case|item|part|model|error|version|build|receipt|rma|shipment|waybill|awb|po
      |timestamp
      |amount|total|price|balance|reservation|promo|coupon|voucher|product|claim|policy|package|trace|request|zakaz\w*
      |заказ(?:а|у|е|ом|ы|ов)?|замовленн\w+|ттн|ен|накладн\w+|трек\w*|артикул\w*|серийн\w+|серійн\w+|штрих\w+|чек[ауе]?
      |квитанц\w+|заявк\w+|заявц\w|обращени\w|зверненн\w+|транзакц\w+|ошибк\w|помилк\w|сумм?[ауыие]|договор\w*|договір
      |билет\w?|квит(?:ок|ка)|брон[ьиі]\w*|посылк\w|посилк\w|отправлени\w|відправленн\w+|промокод\w?|товар\w?|верси\w
      |версі\w
      |єдрпоу|огрн|сч[её]т[- ]фактур\w+|рахун\w+[- ]фактур\w+|платеж\w?|платіж|операци\w|операці\w)(?![^\W\d_]))
    |(?P<{DOCUMENT}>social security|national insurance|(?:tax|national|state|government|personal)[ _]
    (?:id|number|code|file)
      |driv\w+(?:'s)? licen[cs]e|(?:id|identity)[ _-](?:card|карт\w*)|taxpayer|pass?port|паспорт|загран
      |закордонн\w+ пасп
      |снилс|снілс|рнокпп|ідентифікаційн|идентификационн|податков\w+ (?:номер|код)|налогов\w+ номер
      |страхов\w+ (?:номер|свид)
      |водительск|водійськ|посвідченн|удостоверени|ід[ .-]?(?:код|карт)|айді|унзр|полис\w? омс
      |св[иі]д\w+ (?:о|про) (?:рожд|народж)
      |(?:ss[n#]|social|nino|ni|nhs|utr|i?tin|inn|ipn|snils|инн|інн|іпн|ипн|омс|дрфо|права)(?![^\W\d_]))
    |(?P<{BANK}>iban|ібан|айбан|ибан|(?:bank|checking|savings)[ _]acc|routing|sort[ _]code|р/[ср]|расч[её]тн|розрахунков
      |реквизит|реквізит|банковск\w+ сч|банківськ\w+ рах
      |(?:account|acct?|сч[её]т[ауе]?|рахун(?:ок|к[уаи]))(?![^\W\d_])(?={ACCOUNT_NUMBER_FOLLOWS}))
    |(?P<{CARD}>(?:cards?|cc|visa|mastercard|amex|maestro|debit|pan|kart\w+|карт(?:[аыуеи]|ой|ою|к\w+|ц\w|очк\w+))
    (?![^\W\d_]))
    |(?P<{PHONE}>(?:(?:tele|cell)?phone|tel|ph|mob|mobile|cell|fax|call|calling|ring|dial|text|sms|whatsapp|viber
    |telegram
      |landline|reach(?:ed)?|contact|(?:my|his|her|new|old|home|work) (?:number|num|no)|telefon\w*|тел|моб|сот|т(?=\.)
      |смс|тг
      )(?![^\W\d_])|телефон|мобильн|мобільн|сотов|(?:пере|по)?д?звон|(?:пере|по)?дзвін|зателефон|набер[иі]|вайбер
      |в[ао]тсап
      |телеграм|связ[иья]|свяж|зв'?яз|контакт|(?:мой|мій|новый|новий|е[её]|его|її|його) номер)
)""")
LABEL_AFTER = re.compile(r"\W{1,4}(?:(?:is|that's|это|це|-|—) )?(?:my|мо[йяеёє]|мій) ", re.IGNORECASE)
QUANTITY = pattern(r" ?(?:[$€£₴₽%]|(?:usd|eur|gbp|uah|rub|dollars|euros|pounds|bytes|ms|km|руб\w*|грн|грив\w+|р)\b)")
LONG_NUMBER = re.compile(r"\d{5}")
SENTENCE_BREAK = re.compile(r"\w{4}[.!?] |[,;\n]")
FURTHEST_REFERENCE = 22


def label_of(text: str, start: int, end: int) -> str | None:
    """Return the nearest label before the number, else one that follows as in «… is my passport»."""
    if text[start - 1 : start] in ("$", "€", "£", "₴") or QUANTITY.match(text, end):
        return REFERENCE
    if (link := LABEL_AFTER.match(text, end)) and (after := LABEL.match(text, link.end())):
        return after.lastgroup
    if not (labels := list(LABEL.finditer(text, max(0, start - REACH), start))):
        return None
    last = labels[-1]
    gap = text[last.end() : start]
    if last.lastgroup == REFERENCE:
        # In «order 55123, 067 123 4567» the label is already spoken for.
        is_spent = (
            len(gap) > FURTHEST_REFERENCE or SENTENCE_BREAK.search(gap) or re.search(r"\d|\b(?:на|to|at|on)\b", gap)
        )
        is_list = re.fullmatch(rf"\W*(?:\d{{{end - start}}}\W+(?:\w{{1,3}} )?)+", gap)
        return REFERENCE if is_list or not is_spent else None
    return last.lastgroup if last.lastgroup == PHONE or not LONG_NUMBER.search(gap) else None
