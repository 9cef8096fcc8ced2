"""How addresses are written in Russian and Ukrainian, in either alphabet."""

import re
from collections.abc import Iterator

from monitor.privacy.recognizers.base import pattern
from monitor.privacy.tokens import Span

LATIN_TYPES = r"v?ul|ulits\w|vulyts\w{1,2}|prospekt\w?|prosp|pereulok|provulok"
TYPES = rf"""в?ул|улиц\w{{1,2}}|вулиц\w{{1,2}}|проспект\w{{0,2}}|просп|пр-к?т|пр-д|пр|переул\w{{2,3}}|пер
    |провул\w{{2,3}}|пров
    |бульвар\w{{0,2}}|бульв?|бул|б-р|шоссе|шосе|ш|набережн\w{{2}}|наб|площад[ьи]|площ[аіу]|пл|проезд\w?|проїзд\w?
    |тупик\w?
    |узв[іо]з\w?|алле[яеию]|але[яїю]|микрорайон\w?|мікрорайон\w?|мкрн?|майдан\w?|тракт\w?|лини[яи]|{LATIN_TYPES}"""
FLAT = r"кв|квартир\w{1,2}|kv"
BUILDING = r"дом\w?|д|будин\w{2}|буд|dom|bud|d"
NOT_IN_A_NAME = r"""в|у|на|с|з|и|і|к|по|до|от|від|за|из|не|уже|вже|был\w?|бу[вл]\w?|около|возле|біля|через|сейчас|зараз
    |мороз|минус|мінус"""
WORD = rf"(?!(?:{NOT_IN_A_NAME}) )(?:[^\W\d_][\w'’-]{{0,24}}+)"
NAME = rf"(?:\d{{1,3}}(?:-?[а-я]{{1,5}})? )?(?:{WORD}(?:(?<!\w{{5}})\. ?| )){{0,2}}{WORD}"
NUMBER = r"\d{1,4}(?:-?[а-дєжa-d](?![\w.])|-?[а-вa-c]\b| [аб](?=,|$| кв))?(?:[/-]\d{1,4}[а-г]?)?(?:[кс]\d{1,2})?"
HOUSE = rf"""(?:,? ?(?:{BUILDING})\.? ?|,? №? ?|,){NUMBER}
    (?!\w|[:.]\d| ?(?:%|мин|хв|час|годин|дн[еяі]|раз|руб|грн|град|лет\b|рок|год|км|кв\.? ?м\b|м\b))"""
UNIT = rf"""(?:{FLAT}|корпус|корп|к|строение|стр|литера?|подъезд|под|п|під'?їзд|під|парадн\w+|этаж|эт|поверх|пов|офис
    |офіс|оф|секц\w+
    |комната|кімната|домофон|индекс|індекс)\.? ?№? ?\d{{1,6}}[а-г]?\b"""
TOWN_TYPES = r"г|м|с|п|гор|город\w?|міст[оі]|сел[оеі]|смт|пгт|пос|пос[её]лок|селище|дер|деревн[яе]"
REGION = r"[\w-]{4,24} (?:обл|област[ьиі]|район\w?|р-н|кра[йе])\b\.?"

STREET = pattern(rf"""\b(?:(?:{TYPES})(?:\. ?| ){NAME}|(?:(?:\d\d?-?[яй] )?
    (?:(?:больш|мал|нов|стар|велик|верхн|нижн)\w{{1,3}} )?
    [\w'’-]{{2,24}}(?:[аяь]я|[иыо]й|[оеі][мй]|ое|ому|[ую]ю|[кнвч][аеу])) (?:{TYPES})\b\.?){HOUSE}""")
ONE_NAME = rf"(?:(?-i:[А-ЯІЇЄ])[\w'’-]{{2,20}} )?{WORD}"
# With no word for «street», it takes a flat, the word «house», or an introduction.
WITH_FLAT = pattern(
    rf"""\b{ONE_NAME}(?:{HOUSE}(?=,? ?(?:{FLAT}|корп\w*|подъезд|під'?їзд)\.? ?\d)
        |,? (?:дом|д\.|буд\.?|будинок) ?{NUMBER}\b)"""
)
INTRODUCED = pattern(rf"""\b(?:адрес\w{{0,2}}(?: доставки| теперь| тепер| такой| така)?|жив[уеё]\w?|прожива\w+|мешка\w+
    |прописан\w?
    |(?:достав\w+|привез\w+|пере[еї]хал\w|переїхав|курьер\w?|кур'єр\w?) (?:\w{{2,12}} )?(?=на |по ))
    [ :—-]{{0,3}}(?:(?:на|по|в|у) )?(?P<address>(?:(?:{TOWN_TYPES})\. ?)?(?:{WORD},? (?:на )?){{0,2}}
    (?P<street>{WORD}){HOUSE})""")
NOT_A_STREET = pattern(r"""заказ\w*|замовл\w+|отделени\w|відділенн\w+|по[чш]т\w+|номер\w?|этаж\w?|поверс\w|завтра
    |сумм?\w|пункт\w?|нп
    |понедельник|вторник|среду|четверг?|п'?ятниц\w|суб+оту|воскресенье|понеділок|вівторок|середу|неділю|уже|вже|ip|д|дом
    |буд""")
DETAIL = pattern(rf""",? ?(?:{UNIT}|\d\d?(?:-?й)? (?:этаж|поверх|подъезд|під'?їзд)
    |(?<=[, ])(?:(?:{TOWN_TYPES})\. ?|город |місто ){WORD}
    |{REGION}|\d{{5,6}}\b(?![ -]\d))""")
REGION_BEFORE = pattern(
    rf"(?:\b\d{{5,6}},? )?\b(?:(?:(?:{TOWN_TYPES})\. ?|(?:город|місто|село|смт|пгт) ){WORD}(?: {WORD})?|{REGION}),? $"
)
TWO_WORD_TOWN = pattern(r"(?:Нижн|Велик|Крив|Біл|Набережн|Стар|Нов)\w{1,3} \w+|спб|мск|питер\w?|екб")
TRANSLITERATED = pattern(rf"\b(?:{LATIN_TYPES}|kv)\b")
CUE = rf"""(?:{TYPES}|{FLAT}|дом|д|буд|будинок|корп\w*|подъезд|під'?їзд)\d*(?:\.\w+)?
    |(?:адрес|жив[уеё]|прожива|мешка|прописан|достав|привез|пере[еї]ха|курьер|кур'єр)\w*"""


def streets(text: str) -> Iterator[Span]:
    """Yield each street with its house number."""
    spans = [found.span() for found in STREET.finditer(text)]
    others = [found.span() for found in WITH_FLAT.finditer(text)]
    for found in INTRODUCED.finditer(text):
        if not any(
            NOT_A_STREET.fullmatch(word)
            for word in re.findall(r"[\w']+", text[found.start("address") : found.end("street")])
        ):
            others.append(found.span("address"))
    yield from spans
    # The looser shapes may begin a word too early, so they add only what the strict one missed.
    ends = {end for _, end in spans}
    yield from (span for span in others if span[1] not in ends)


def is_town(name: str) -> bool:
    """Return whether a name is a town's of two words, or a city's nickname, which the lexicon lacks."""
    return bool(TWO_WORD_TOWN.fullmatch(name))
