"""Chinese date rules, and the Japanese that is written the same way.

There are no spaces, so a rule names the neighbours that would make its characters another word.
"""

from helixmemory.language.dates import meanings
from helixmemory.language.dates.grammar import Found, Language, Modifier, Rule, any_of, numbered
from helixmemory.language.dates.meanings import AUTUMN, FEW, SPRING, SUMMER, WINTER, Amount, When
from helixmemory.language.dates.numeric import YEAR, full_year
from helixmemory.language.dates.periods import Unit

DIGITS = numbered("零|〇 一 二|两|兩 三 四 五 六 七 八 九")
_NEAR_DAYS = numbered(
    "大前天 前天|前晚|一昨日|おととい 昨天|昨日|昨晚|昨夜|昨儿|きのう "
    "今天|今日|今晚|今早|今夜|今朝 明天|明日|明晚|明早|あした "
    "后天|後天|明後日|あさって 大后天|大後天",
    start=-3,
)
_NEAR_YEARS = numbered(
    "大前年 前年|一昨年 去年|昨年 今年 明年|来年|來年 后年|後年|再来年", start=-3
)
_STEPS = numbered("上上|先々 上|先 这|這|本|今 下|来 下下|再来", start=-2)
_WEEKDAYS = numbered("一|1 二|2 三|3 四|4 五|5 六|6 日|天|7")
_JAPANESE_WEEKDAYS = numbered("月 火 水 木 金 土 日")
_SEASONS = {"春": SPRING, "夏": SUMMER, "秋": AUTUMN, "冬": WINTER}
_THIRDS = numbered("初|上旬|年初 中旬|年中 底|末|下旬|年底|年末")
_UNITS = {
    **dict.fromkeys(("天", "日"), Unit.DAY),
    **dict.fromkeys(("周", "週", "週間", "星期", "礼拜", "禮拜"), Unit.WEEK),
    "月": Unit.MONTH,
    "季度": Unit.QUARTER,
    "年": Unit.YEAR,
}

_NUMERAL = r"[\d零〇一二两兩三四五六七八九十百]"
_NUMBER = rf"(?<!{_NUMERAL})(?:\d{{1,3}}|[零一二两兩三四五六七八九十百]{{1,5}})"
_COUNT = (
    rf"(?P<amount>{_NUMBER}|好?[几幾]|[数數]|半) ?多?[个個ヶかカ]?(?P<more>[多半])?"
    rf"(?P<unit>{any_of(_UNITS)})多?"
)
_WEEK = "(?:周|週|星期|礼拜|禮拜)"
_WEEKDAY = rf"({any_of(_WEEKDAYS)})(?![次遍趟个個些起定直共般样\d]|天[^气氣])"
_STEP = rf"(?<![马馬晚早加以网網路楼樓身一剩基根原成日])({any_of(_STEPS)})一?[个個]?"
_NOT_A_WORD_END = r"(?<![以之从從目提然最此先说說证證表聪聰发發如至过過失未将將原本])"


def _number(text: str) -> int:
    """Reads 23, 二十三 and 二〇二三."""
    if text.isascii():
        return int(text)
    total = digits = 0
    for character in text:
        if character in DIGITS:
            digits = digits * 10 + DIGITS[character]
        else:
            total, digits = total + (digits or 1) * (10 if character == "十" else 100), 0
    return total + digits


def _amount(found: Found) -> tuple[Unit, Amount]:
    text, unit = found["amount"], _UNITS[found["unit"]]
    if text == "半":
        halves = {Unit.YEAR: (Unit.MONTH, (5, 7)), Unit.MONTH: (Unit.DAY, (12, 18))}
        return halves.get(unit, (unit, (0, 1)))
    if text[-1] in "几幾数數":
        return unit, FEW
    if len(text) == 2 and all(digit in DIGITS for digit in text):  # 两三: two or three
        return unit, (DIGITS[text[0]], DIGITS[text[1]])
    return unit, (_number(text), _number(text) + bool(found["more"]))


def _away(found: Found, direction: int) -> When:
    return meanings.away(found.today, *_amount(found), direction)


def _stretch(found: Found) -> When:
    unit, (_, count) = _amount(found)
    ahead = found[1] in ("未来", "未來", "接下来")
    return meanings.stretch(found.today, unit, count if ahead else -count)


def _year(found: Found) -> When:
    digits = found[1] if found[1].isascii() else str(_number(found[1]))
    sure = len(digits) == 4 or found.precedes(r"\d\d?月")  # 23年 is more often a duration
    return meanings.year(full_year(digits, found.today)).sure_if(sure)


def _month(found: Found) -> When | None:
    month = _number(found[1])
    if not 1 <= month <= 12:
        return None
    return meanings.day_of_year(month, _number(found[2])) if found[2] else meanings.month(month)


def _in_week(found: Found) -> When:
    week = meanings.calendar_step(found.today, Unit.WEEK, _STEPS[found[1]])
    if not found[2] and not found[3]:
        return week
    day = meanings.weekend() if found[3] else meanings.weekday(_WEEKDAYS[found[2]])
    return week.map(lambda period: day.at(period.first))


def _season(found: Found) -> When | None:
    season = meanings.season(_SEASONS[found[2]])
    if not found[1]:
        return season.sure_if(False)
    return meanings.neighbour(season, found.today, _STEPS[found[1]])


_RULES = (
    Rule(
        rf"{_NOT_A_WORD_END}({any_of(_NEAR_DAYS)})(?!性|天(?![气氣]))",
        lambda found: meanings.calendar_step(found.today, Unit.DAY, _NEAR_DAYS[found[1]]),
    ),
    Rule(
        rf"{_NOT_A_WORD_END}({any_of(_NEAR_YEARS)})(?![轻輕龄齡])",
        lambda found: meanings.calendar_step(found.today, Unit.YEAR, _NEAR_YEARS[found[1]]),
    ),
    Rule(rf"(?<!{_NUMERAL})({YEAR}|\d\d|[一二][零〇一二三四五六七八九]{{3}}) ?年", _year),
    Rule(
        rf"(?<![每ヶか])({_NUMBER}) ?月(?:份| ?({_NUMBER}) ?[日号號]|(?![饼餅亮光]|一次))", _month
    ),
    Rule(
        rf"({_NUMBER}) ?[日号號](?![线線楼樓间間前后後])",
        lambda found: meanings.day_of_month(_number(found[1])).sure_if(False),
    ),
    Rule(rf"{_STEP}{_WEEK}(?:{_WEEKDAY}|(末)|(?![围圍边邊期年到]))", _in_week),
    Rule(
        rf"{_STEP}(月|季度)(?![饼餅亮光球台])",
        lambda found: meanings.calendar_step(found.today, _UNITS[found[2]], _STEPS[found[1]]),
    ),
    Rule(
        rf"(?<![每两兩几幾个個一\d]){_WEEK}{_WEEKDAY}",
        lambda found: meanings.weekday(_WEEKDAYS[found[1]]),
    ),
    Rule(
        r"(?<!毎週)([月火水木金土日])曜日?",
        lambda found: meanings.weekday(_JAPANESE_WEEKDAYS[found[1]]),
    ),
    Rule(r"(?:([上这這下])[个個])?([春夏秋冬])[天季]?", _season),
    Rule(r"第?([一二三四1-4])季度", lambda found: meanings.quarter(_number(found[1]))),
    Rule(r"([上下])半年", lambda found: meanings.month(1 if found[1] == "上" else 7, 6)),
    Rule(r"年(初|底|末)", lambda found: meanings.part(meanings.month(1, 12), _THIRDS[found[1]])),
    Rule(rf"{_COUNT}[以之]?前", lambda found: _away(found, -1)),
    Rule(rf"{_COUNT}[以之]?[后後]", lambda found: _away(found, 1)),
    Rule(rf"(?<![不经經超度])[过過]{_COUNT}", lambda found: _away(found, 1)),
    Rule(
        rf"(最近|过去|過去|前(?=[几幾两兩])|[这這](?=[几幾两兩])|未来|未來|接下来)的?{_COUNT}",
        _stretch,
    ),
)
_SUFFIXES = (
    Modifier(
        rf"的?({any_of(_THIRDS)})(?![次中])",
        lambda found, when: meanings.part(when, _THIRDS[found[1]]),
    ),
    Modifier(
        rf"的?(?:第([一二三四1-4])|最[后後]一)[个個]?{_WEEK}",
        lambda found, when: meanings.nth_days(when, _number(found[1] or "0") - 1, 7),
    ),
    Modifier(
        rf"的?([前后後]){_COUNT}",
        lambda found, when: meanings.beside(when, *_amount(found), -1 if found[1] == "前" else 1),
    ),
)

CHINESE = Language(
    cue="[天日周週期拜月年晚夜早朝昨春夏秋冬季号號点點时時钟鐘午近]|きのう|あした|おととい|あさって",
    rules=_RULES,
    suffixes=_SUFFIXES,
    past="(?<![为為除])了(?!解)|(?<![不难難])[过過](?![来來去])|已经|已經|曾|当时|當時|ました|でした|った",
    future="(?<![开開机機社聚约約一])[会會](?![议議])|(?<![重主需只])要|将|將|打算|计划|計劃|准备|準備|予定",
    other_times=(
        rf"{_COUNT}|{_NUMBER}[个個]?半?(?:小时|小時|分钟|分鐘|点钟|点半|時間)|\d[点點時]"
        rf"|[每毎][个個]?{any_of(_UNITS)}|[上中下]午|早上|晚上|[周週]末|最近|小时候|[春夏秋冬][天季]"
    ),
    question=(
        "什[么麼][时時][候间間]|啥时候|何[时時]|多久|多[长長][时時][间間]|いつ(?![もか])|何[年月日曜]"
        rf"|哪一?[天年]|哪一?[个個]?(?:月|{_WEEK})|[几幾][点點号號]|[几幾]月|{_WEEK}[几幾](?!乎)"
        "|多少[天年]|多少[个個]月|[几幾][个個]?[天年月]了?[?？]"
    ),
)
