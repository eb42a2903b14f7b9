"""What the classifier knows of each language: its cues, and labelled examples.

A file in `languages/` has a `marker` that recognizes the language, a regular expression for each
cue with alternatives on as many lines as needed, and model-written examples, one a line. Cues have
the same names everywhere, so what is learnt of one in English holds for the others.
"""

import hashlib
import re
import tomllib
from functools import cache, cached_property
from importlib import resources

import numpy as np
from numpy.typing import NDArray

from helixmemory.language.unicode import normalized
from helixmemory.types.memory import Kind

CODES = ("en", "zh", "hi", "es", "de", "fr", "ja")
CUES = (
    *("guess", "modal"),
    *("failure", "setback", "cause"),
    *("link", "role"),
    *("steps", "purpose", "command"),
    *("date", "clock", "change", "past"),
    "taste",
    *("addressee", "standing", "reply", "identity"),
)

_CHARACTERS_READ = 240
# `\w` leaves out Devanagari's vowel signs.
_LETTER = r"[\w\u0900-\u0963]"
# Spellings that vary freely: the apostrophe, and Hindi's nukta and nasal signs.
_VARIANTS = str.maketrans({"’": "'", "\u093c": None, "\u0901": "\u0902"})


class Language:
    def __init__(self, code: str) -> None:
        self.code = code
        self.source = (resources.files(__package__) / "languages" / f"{code}.toml").read_text(
            "utf-8"
        )
        self._data = tomllib.loads(self.source)
        self._marker = re.compile(self._data["marker"])

    @property
    def examples(self) -> list[tuple[str, Kind]]:
        by_kind = self._data["examples"].items()
        return [(text, Kind(kind)) for kind, lines in by_kind for text in lines.splitlines()]

    def evidence(self, text: str) -> int:
        return len(self._marker.findall(text)) * int(self._data.get("marker_weight", 1))

    def cues(self, text: str) -> list[bool]:
        return [pattern.search(text) is not None for pattern in self._patterns]

    @cached_property
    def _patterns(self) -> list[re.Pattern[str]]:
        frame = f"(?<!{_LETTER})(?:{{}})(?!{_LETTER})" if self._data.get("spaced", True) else "{}"
        alternatives = ("|".join(self._data["cues"][cue].splitlines()) for cue in CUES)
        return [re.compile(frame.format(each)) for each in alternatives]


@cache
def languages() -> list[Language]:
    return [Language(code) for code in CODES]


def examples() -> list[tuple[str, Kind]]:
    return [example for language in languages() for example in language.examples]


@cache
def digest() -> str:
    """Changes with any cue or example, and so outdates the weights that were fitted on them."""
    sources = "".join(language.source for language in languages())
    return hashlib.sha256(sources.encode()).hexdigest()[:16]


def find_cues(content: str) -> NDArray[np.float32]:
    """For each of `CUES`, whether the opening of the content has it."""
    text = _fold(content.lstrip()[:_CHARACTERS_READ])
    language = max(languages(), key=lambda each: each.evidence(text))
    return np.array(language.cues(text), dtype=np.float32)


def _fold(text: str) -> str:
    folded = normalized("NFKC", text).casefold().translate(_VARIANTS)
    return " ".join(folded.split()).rstrip(" .!?。।")
