"""Hindi date rules. Patterns make the nukta optional, as writers do."""

from helixmemory.language.dates import meanings
from helixmemory.language.dates.grammar import Found, Language, Modifier, Rule, any_of, numbered
from helixmemory.language.dates.meanings import FEW, WINTER, Amount, When
from helixmemory.language.dates.periods import Unit

_NUKTA = "\u093c"
_MONTHS = numbered(
    "जनवरी फरवरी मार्च अप्रैल मई जून जुलाई अगस्त सितंबर|सितम्बर अक्टूबर|अक्तूबर नवंबर|नवम्बर दिसंबर|दिसम्बर",
    start=1,
)
_WEEKDAYS = numbered("सोमवार मंगलवार बुधवार गुरुवार|गुरूवार|बृहस्पतिवार शुक्रवार शनिवार रविवार|इतवार")
NUMBERS = numbered(
    "एक दो तीन चार पांच छह|छः|छे सात आठ नौ दस ग्यारह बारह तेरह चौदह पंद्रह सोलह सत्रह अठारह उन्नीस बीस",
    start=1,
) | {"पच्चीस": 25, "तीस": 30, "चालीस": 40, "पचास": 50}
_VAGUE = {"कुछ": FEW, "कई": (3, 7), "डेढ": (1, 2), "ढाई": (2, 3)}
_UNITS = {
    **dict.fromkeys(("दिन", "दिनों"), Unit.DAY),
    **dict.fromkeys(("हफ्ता", "हफ्ते", "हफ्तों", "सप्ताह"), Unit.WEEK),
    **dict.fromkeys(("महीना", "महीने", "महीनों", "माह"), Unit.MONTH),
    "तिमाही": Unit.QUARTER,
    **dict.fromkeys(("साल", "सालों", "वर्ष", "वर्षों", "बरस"), Unit.YEAR),
}
_DAYS_AWAY = numbered("आज कल परसों नरसों|तरसों")
_STEPS = numbered("पिछले|पिछली|पिछला|बीते|गत इस|इसी अगले|अगली|अगला", start=-1)
_SEASONS = {"गर्मियों": 4, "गर्मी": 4, "सर्दियों": WINTER, "सर्दी": WINTER}  # India's summer is early
_THIRDS = numbered("शुरुआत|शुरू मध्य अंत|आखिर")
_WEEKS = numbered("आखिरी|अंतिम पहले दूसरे तीसरे चौथे", start=-1)

_START, _END = r"(?<![\u0900-\u0963\d])", r"(?![\u0900-\u0963])"


def _either(table: dict[str, int] | dict[str, Unit] | dict[str, Amount]) -> str:
    return "".join(c + f"{_NUKTA}?" if c in "फखढ" else c for c in any_of(table))


def _word(found: Found, group: int | str) -> str:
    return found[group].replace(_NUKTA, "")


def _amount(found: Found) -> Amount:
    word = _word(found, "amount")
    if word in _VAGUE:
        return _VAGUE[word]
    count = NUMBERS.get(word) or int(word)
    return count, count


def _near_day(found: Found) -> list[When]:
    """कल is yesterday or tomorrow. Only the verb tells, and without one it is both."""
    distance = _DAYS_AWAY[found[1]]
    directions = [found.tense] if found.tense or not distance else [-1, 1]
    return [meanings.calendar_step(found.today, Unit.DAY, distance * way) for way in directions]


def _month(found: Found) -> When:
    month = _MONTHS[_word(found, 2)]
    if found[1]:
        return meanings.day_of_year(month, int(found[1]))
    is_protest = found[2] == "मार्च" and not found.precedes(f" (?:में|से|तक){_END}")
    return meanings.month(month).sure_if(not is_protest)


def _away(found: Found) -> When:
    direction = -1 if found["side"] in ("पहले", "पूर्व") else 1
    return meanings.away(found.today, _UNITS[_word(found, "unit")], _amount(found), direction)


def _step(found: Found) -> When | None:
    unit, step = _UNITS[_word(found, "unit")], _STEPS[found[1]]
    if found["amount"]:
        return meanings.stretch(found.today, unit, step * _amount(found)[1])
    return None if unit is Unit.DAY else meanings.calendar_step(found.today, unit, step)


_AMOUNT = rf"(?P<amount>\d{{1,3}}|{_either(NUMBERS)}|{_either(_VAGUE)})"
_UNIT = rf"(?P<unit>{_either(_UNITS)})"
_RULES = (
    Rule(rf"{_START}(?<!आज[\s-])(?!आज[\s-]कल)({any_of(_DAYS_AWAY)}){_END}", _near_day),
    Rule(rf"{_START}(?:(\d\d?) ?)?({_either(_MONTHS)}){_END}", _month),
    Rule(
        rf"{_START}(?<!हर\s)({any_of(_WEEKDAYS)}){_END}",
        lambda found: meanings.weekday(_WEEKDAYS[found[1]]),
    ),
    Rule(rf"{_START}(?:वीकेंड|सप्ताहांत){_END}", lambda _: meanings.weekend().sure_if(False)),
    Rule(rf"{_START}(\d\d?) तारीख{_NUKTA}?", lambda found: meanings.day_of_month(int(found[1]))),
    Rule(
        rf"{_START}({any_of(_SEASONS)}){_END}",
        lambda found: meanings.season(_SEASONS[found[1]]).sure_if(False),
    ),
    Rule(rf"{_START}{_AMOUNT} {_UNIT} (?P<side>पहले|पूर्व|बाद){_END}", _away),
    Rule(rf"{_START}({any_of(_STEPS)}) (?:{_AMOUNT} )?{_UNIT}{_END}", _step),
    Rule(
        rf"{_START}(?:पिछली|बीती) रात{_END}",
        lambda found: meanings.calendar_step(found.today, Unit.DAY, -1),
    ),
)

HINDI = Language(
    cue=r"[\u0900-\u0963]",
    rules=_RULES,
    prefixes=(
        Modifier(
            rf"{_START}({any_of(_STEPS)}) ",
            lambda found, when: meanings.neighbour(
                when, found.today, _STEPS[found[1]], found.tense
            ),
        ),
    ),
    suffixes=(
        Modifier(
            rf" क[ेी] ({_either(_THIRDS)}){_END}",
            lambda found, when: meanings.part(when, _THIRDS[_word(found, 1)]),
        ),
        Modifier(
            rf" के ({_either(_WEEKS)}) (?:हफ{_NUKTA}?्ते|सप्ताह)",
            lambda found, when: meanings.nth_days(when, _WEEKS[_word(found, 1)], 7),
        ),
    ),
    past=(
        rf"{_START}(?:था|थी|थे|थीं|गया|गई|गयी|गए|गये|हुआ|हुई|हुए|किया|लिया|दिया|आया|आई|मिला|मिली|मिले"
        rf"|देखा|देखी|खाया|खरीदा|खरीदी|कहा|ने|मैंने|हमने|उसने|तुमने|आपने|उन्होंने){_END}"
    ),
    future=rf"(?:[ूेएऊो]ं?ग[ाीे]|(?:ना|नी|ने) (?:है|हैं|वाल[ाीे])|रह[ाीे] (?:है|हैं|हूं)|{_START}है){_END}",
    verb_comes_last=True,
    other_times=(
        rf"{_START}(?:(?:{_AMOUNT}|हर) (?:{_UNIT}|घंट[ेा]|घंटों|मिनट|बजे|{any_of(_WEEKDAYS)})"
        rf"|सुबह|दोपहर|शाम|रात|रोज{_NUKTA}?|हाल ही){_END}"
    ),
    question=(
        rf"{_START}(?:कब|(?:कितन[ेीा]|किस|कौन[\s-]?स[ाीे]) "
        rf"(?:{_UNIT}|समय|देर|बजे|तारीख{_NUKTA}?)){_END}"
    ),
)
