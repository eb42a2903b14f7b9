"""Finds known names in a message: as whole words, and not where they are ordinary words."""

from collections.abc import Iterable
from functools import lru_cache

import regex

from helixmemory.language.caching import text_cache
from helixmemory.language.entities import OPENS_SENTENCE
from helixmemory.language.terms import UNSPACED, fold, is_unspaced
from helixmemory.language.unicode import normalized
from helixmemory.language.vocabulary import STOP_WORDS

_LETTER = rf"[[\p{{L}}\p{{N}}\p{{M}}_]--[{UNSPACED}]]"
_EDGE = rf"(?!(?<={_LETTER}){_LETTER}|(?<=\p{{Katakana}})[\p{{Katakana}}ー])"
_NOT_ASCII = regex.compile(r"[^\x00-\x7f]")

_MONTHS = frozenset({"april", "may", "june", "august", "jan", "mar"})
_ALSO_WORDS = (STOP_WORDS | _MONTHS).union(
    regex.split(
        " ",
        "ai amber art ash autumn basil bear bill bob brook buck bud carol chance chase chip chuck "
        "clay cliff crystal daisy dash dawn dean destiny don dot drew earl eve faith fern frank "
        "gene ginger grace grant guy harry hazel heather holly honey hope hunter iris ivy jack "
        "jade joy lance lily long lucky major man mark mason max mercy miles min nick olive page "
        "pat patience pearl penny pepper ping pip ray reed rich river rob robin rocky rod rose "
        "ruby sage sandy scout shadow sky storm sue summer sun sunny violet wade ward win young",
    )
)
_IS_SUBJECT = regex.compile(
    r"'s\b|\s*(?:[,:?&]|[.!]?$|[^\x00-\x7f])"
    r"|\s+(?!(?:this|his|its|us|ours|yours|need|things|all)\b)"
    r"(?:(?:just|still|really|never|always|also|finally) )?"
    r"(?:\p{Ll}{2,}(?:s|ed)|\w+n't|and|is|had|did|will|would|can|could|should|might|said|told|got"
    r"|came|went|left|made|gave|took|sent|won|lost|saw|met|broke|bought|brought|thought|forgot"
    r"|found|wrote|quit|from)\b"
)
_IS_MONTH = regex.compile(
    r"(?<=(?:\b(?:in|since|until|by|next|last|this|early|late|mid|during)[ -]"
    r"|\d(?:\w\w)? (?:of )?))\w+\b(?!'s)|\w+,? \d",
    regex.IGNORECASE,
)
# A name of one character is also part of many words, unless grammar sets it apart.
_STANDS_ALONE = regex.compile(
    r"(?<=^|[^\p{Han}]|[和跟与给对找问叫是了把被让请帮见])."
    r"(?=$|[^\p{Han}]|[的是说在和跟与要也都又还会想有吗呢吧啊了最今昨一])"
)


def spelling(name: str) -> str:
    """Equal for names that differ only in case, accents, width and spacing."""
    return " ".join(_plain(name).lower().split())


class Names:
    def __init__(self, names: Iterable[str]) -> None:
        self._pattern = _pattern(frozenset(filter(None, map(spelling, names))))

    def found_in(self, message: str) -> list[str]:
        """Their spellings, in order. Of two that overlap, the longer counts."""
        if self._pattern is None:
            return []
        found = self._pattern.finditer(_plain(message))
        return list(dict.fromkeys(spelling(match[0]) for match in found if _is_name(match)))


@text_cache(64)
def _pattern(spellings: frozenset[str]) -> regex.Pattern[str] | None:
    if not spellings:
        return None
    longest_first = sorted(spellings, key=len, reverse=True)
    names = "|".join(r"\s+".join(map(regex.escape, name.split())) for name in longest_first)
    whole = rf"{_EDGE}(?!(?<=\bet )al\b)(?i:{names}){_EDGE}(?!'t\b)"
    return regex.compile(whole, regex.V1, cache_pattern=False)


def _is_name(match: regex.Match[str]) -> bool:
    text, start, written = match.string, match.start(), match[0]
    if is_unspaced(written):
        return len(written) > 1 or bool(_STANDS_ALONE.match(text, start))
    if written.lower() not in _ALSO_WORDS:
        return True
    if written.lower() in _MONTHS and _IS_MONTH.match(text, start):
        return False
    if OPENS_SENTENCE.match(text, start):  # where a capital letter says nothing
        return bool(_IS_SUBJECT.match(text, match.end()))
    return written.istitle()


def _plain(text: str) -> str:
    """Folded but for its case."""
    if text.isascii():
        return text
    return _NOT_ASCII.sub(lambda found: _plain_letter(found[0]), normalized("NFC", text))


@lru_cache(maxsize=8192)
def _plain_letter(letter: str) -> str:
    folded = "'" if letter == "’" else fold(letter)
    return folded.upper() if letter.isupper() else folded
