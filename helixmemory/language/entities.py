"""Finds the names in a text by their shape, with no model."""

from collections.abc import Iterator

import regex

from helixmemory.language.terms import fold, terms, without_clitic
from helixmemory.language.vocabulary import CALENDAR_WORDS, STOP_WORDS

_CAPITALISED = r"\p{Lu}[\p{Lu}\p{Ll}\p{M}\p{N}]*(?:['’]s\b)?"
_NAME = regex.compile(
    r"(?<![[\p{L}\p{N}]--[\p{Han}\p{Hiragana}\p{Katakana}]])(?:"
    r"(?P<identifier>[a-zA-Z]{1,30}(?:[_.][a-zA-Z0-9]{2,30}|-?[0-9]{1,30}[a-zA-Z]{0,30}){1,6})"
    rf"|(?P<capitalised>{_CAPITALISED})"
    r"|[@#](?P<handle>\w{2,40})"
    r"|`(?P<code>[^`\n]{2,40})`)"
    r"|[《「『](?P<title>[^《》「」『』\n]{1,30})[》」』]"
    r"|(?P<katakana>[\p{Katakana}ー]{3,30})",
    regex.V1,
)
OPENS_SENTENCE = regex.compile(r"(?<=(?:^|[.!?:\n。！？])\W{0,4})")
_CONTINUES = regex.compile(r" ?\w")  # unlike "Great, thanks"
_SUBJECT = regex.compile(
    r"\w+(?:['’]s| (?:is|was|has|had|will|does|\p{Lu}\w+))\b|\w+(?<!s|ed|ing) \w{2,}(?:s|ed)\b"
)
# "Thanks, Ana!" and "Hey Ana, ..." speak to Ana and say nothing about her.
_ADDRESSED = regex.compile(
    r"(?<=(?:,|\b(?i:hey|hi|hello|thanks|bye|dear|wow|congrats|oh|you)) )\w+(?:[,.!?]| -|$)"
)


def entities(text: str) -> dict[str, bool]:
    """Each name, and whether it is surely one. The sure ones come first.

    A capital letter proves little at the start of a sentence: "Likes jazz" names nobody.
    """
    found: dict[str, bool] = {}
    for name, is_sure in sorted(_names(text), key=lambda each: not each[1]):
        found.setdefault(_spelling(name), is_sure)
    return found


def _spelling(name: str) -> str:
    """A name of one word is spelt as its term, so that a query's terms can be compared with it."""
    found = terms(name)
    return found[0].text if len(found) == 1 else name


def _names(text: str) -> Iterator[tuple[str, bool]]:
    for match in _NAME.finditer(text):
        name = fold(without_clitic(match.group(match.lastgroup or 0)))
        if match.lastgroup != "capitalised":
            yield name, True
        elif _may_be_name(name) and not _ADDRESSED.match(text, match.start()):
            if not OPENS_SENTENCE.match(text, match.start()):
                yield name, True
            elif _CONTINUES.match(text, match.end()):
                yield name, _SUBJECT.match(text, match.start()) is not None


def _may_be_name(word: str) -> bool:
    return len(word) > 1 and word not in STOP_WORDS and word not in CALENDAR_WORDS
