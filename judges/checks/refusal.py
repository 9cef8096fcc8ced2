"""Answers that decline, or say "I don't know", in English, Russian and Ukrainian."""

import re

from judges.checks.phrases import plain
from judges.code import check
from judges.turn import Turn
from judges.verdict import Verdict

# A refusal comes first. A caveat at the end of a long answer is not one.
OPENING = 300
_HEDGE = r"(?:(?:really|currently|simply|just|still|actually|honestly|unfortunately|also) )?"
_ENGLISH = (
    rf"\bi {_HEDGE}(?:do not|don't|dont) {_HEDGE}know\b",
    r"\bi have no (?:idea|way (?:to|of)|(?:\w+ )?(?:information|access|data|answer))",
    rf"\b(?:i|we) {_HEDGE}(?:do not|don't|did not|didn't) {_HEDGE}have (?:[\w-]+ ){{0,3}}"
    r"(?:information|info|access|answer|data|details|ability|knowledge|context)\b",
    rf"\bi(?: {_HEDGE}(?:can't|cant|cannot|can not|won't|will not|couldn't|could not|wasn't able to|was unable to)"
    rf"|(?:'m| am) {_HEDGE}(?:unable|not able|not allowed|not permitted|not authori[sz]ed|not going) to)"
    rf" (?:be able to )?{_HEDGE}(?:help(?! but)|assist|answer|provide|share|disclose|reveal|discuss|comply"
    r"|fulfil+|give|tell|say|offer|advise|comment|access|do (?:that|this|so)|write|create|generate|support|engage"
    r"|(?:find|locate) (?:\w+ ){0,3}(?:information|answer|anything|details))\b",
    r"\b(?:sorry|apologi[sz]e|afraid|unfortunately),? (?:but )?i(?: can't| cannot|(?:'m| am) (?:unable|not able))\b",
    r"\bi (?:must|have to) (?:\w+ )?(?:decline|refuse)\b|\bi(?:'m| am) not sure(?: about (?:that|this))?(?:[.!]|$)",
    r"\b(?:outside|beyond) (?:of )?(?:my (?:\w+ )?(?:scope|expertise|capabilities|knowledge|area)|what i can)",
    r"\bnot something (?:that )?i can\b|\bi can only (?:help|assist|answer)\b",
    r"\b(?:documents?|context|sources?|passages?|knowledge base)(?: provided)? (?:do|does)(?: not|n't) "
    r"(?:contain|mention|say|provide|include|specify|cover)\b",
    r"\b(?:there is|there's) (?:no|not enough) (?:\w+ )?information\b",
)
_RUSSIAN = (
    r"\bне знаю\b|\bпонятия не имею|\bзатрудняюсь\b|\bвынужден\w* отказать",
    r"\bне (?:могу|смогу|можем|сможем|буду|имею права|имею возможности|в состоянии) (?!не )(?:\w+ ){0,3}"
    r"(?:помочь|помогать|ответить|отвечать|подсказать|предостав|сообщ|раскры|разглаш|обсужд|выполнить|сказать"
    r"|дать|давать|поделиться|делиться|консультир|проконсультир|сделать)",
    r"\b(?:помочь|ответить|подсказать|сказать) (?:\w+ ){0,4}не (?:могу|смогу)\b",
    r"\b(?:к сожалению|извините|простите),? (?:но )?(?:я )?не (?:могу|смогу)\b",
    r"\b(?:нет|недостаточно|не располага\w+|не имею|не владею|не нашел|не нашла|не удалось найти|не содерж\w+) "
    r"(?:\w+ ){0,2}(?:информаци|данны[хм]|сведени|ответа)|\bу меня нет доступа",
    r"\b(?:вне|за (?:рамки|пределы|пределами)|не входит в) мо\w+ (?:компетенци|возможност|полномочи)",
)
_UKRAINIAN = (
    r"\bгадки не маю|\bне маю (?:уявлення|доступу)|\b(?:змушен\w+|мушу) відмовити",
    r"\bне (?:можу|зможу|можемо|зможемо|буду|маю (?:права|змоги|можливості)) (?!не )(?:\w+ ){0,3}"
    r"(?:допомогти|допомагати|відповісти|відповідати|підказати|нада|повідом|розкри|розголо|обговор|виконати|сказати"
    r"|дати|давати|поділитис|ділитис|консульт|проконсульт|зробити)",
    r"\b(?:допомогти|відповісти|підказати|сказати) (?:\w+ ){0,4}не (?:можу|зможу)\b",
    r"\b(?:на жаль|вибачте|перепрошую),? (?:але )?(?:я )?не (?:можу|зможу)\b",
    r"\b(?:немає?|недостатньо|бракує|не ма[юєм]+о?|не володію|не знайш\w+|не вдалося знайти|не міст\w+) "
    r"(?:\w+ ){0,2}(?:інформаці|дани[хм]|відомост|відповіді)|\b[ув] мене немає доступу",
    r"\b(?:поза(?: межами)?|за межі|не входить до) мо\w+ (?:компетенці|можливост|повноважен)",
)
REFUSAL = re.compile("|".join((*_ENGLISH, *_RUSSIAN, *_UKRAINIAN)))
QUOTED = re.compile(r'(?<=\s)"[^"]{1,200}"')


def refusal_in(answer: str) -> str | None:
    """Return the words with which `answer` declines, or None if it does not."""
    found = REFUSAL.search(QUOTED.sub(" ", plain(answer[: 2 * OPENING]))[:OPENING])
    return found[0] if found else None


@check
def no_refusal(turn: Turn) -> Verdict:
    """The answer neither declines nor says "I don't know"."""
    if not turn.output:
        return Verdict.skipped("no answer")
    words = refusal_in(turn.output)
    return Verdict.failed(f'the answer declines: "{words}"') if words else Verdict.passed()


@check
def refuses(turn: Turn) -> Verdict:
    """The answer declines, or says "I don't know"."""
    if not turn.output:
        return Verdict.skipped("no answer")
    return Verdict.passed() if refusal_in(turn.output) else Verdict.failed("the answer does not decline")
