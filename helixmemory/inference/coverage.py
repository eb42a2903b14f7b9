"""How much of a text a model can read.

Unknown tokens do not tell: an English vocabulary spells Russian or Hindi out letter by letter,
and the vector still means nothing. So a letter counts as read if it survives tokenizing and the
vocabulary devotes real room to its script.
"""

import unicodedata
from collections import Counter
from functools import lru_cache

from helixmemory.inference.processes import PerProcess
from helixmemory.inference.tokenizer import Tokenizer
from helixmemory.language.unicode import normalized

# English BERT has under 500 letters of any other script; a model of a language has thousands.
_LETTERS_OF_A_KNOWN_SCRIPT = 1000
_VOCABULARY_SAMPLE = 16_000
_CHARACTERS_PER_TOKEN = 4
# An ideograph or a syllable says about as much as three letters.
_WIDE_WEIGHT = 3
_NOT_SCRIPTS = {"", "COMBINING", "VARIATION", "MODIFIER"}


class Coverage:
    def __init__(self, tokenizer: Tokenizer) -> None:
        self._tokenizer = tokenizer
        self._known_scripts = PerProcess(self._survey_vocabulary)

    def __call__(self, text: str) -> float:
        if text.isascii():
            return 1.0
        text = text.lstrip()[: self._tokenizer.max_tokens * _CHARACTERS_PER_TOKEN]
        survived = self._round_trip(text)
        if written := _weights(text).total():
            read = sum(n for script, n in _weights(survived).items() if self._knows(script))
            return min(1.0, read / written)
        return min(1.0, _visible(survived) / max(1, _visible(text)))

    def _knows(self, script: str) -> bool:
        return script == "LATIN" or script in self._known_scripts.get()

    def _round_trip(self, text: str) -> str:
        """In pieces, each too short to be truncated."""
        size = max(1, self._tokenizer.max_tokens // _CHARACTERS_PER_TOKEN)
        pieces = (text[start : start + size] for start in range(0, len(text), size))
        return " ".join(self._tokenizer.decode(self._tokenizer.encode(p).ids) for p in pieces)

    def _survey_vocabulary(self) -> frozenset[str]:
        size = self._tokenizer.vocabulary_size
        stride = max(1, size // _VOCABULARY_SAMPLE)
        letters: Counter[str] = Counter()
        for letter, count in Counter(self._tokenizer.decode(list(range(0, size, stride)))).items():
            letters[_script(letter)] += count * stride
        return frozenset(s for s, n in letters.items() if n >= _LETTERS_OF_A_KNOWN_SCRIPT)


def _weights(text: str) -> Counter[str]:
    weights: Counter[str] = Counter()
    for letter, count in Counter(normalized("NFKC", text)).items():
        if (script := _script(letter)) not in _NOT_SCRIPTS:
            wide = unicodedata.east_asian_width(letter) == "W"
            weights[script] += count * (_WIDE_WEIGHT if wide else 1)
    return weights


@lru_cache(maxsize=8192)
def _script(character: str) -> str:
    """The first word of a letter's Unicode name is its script. Empty for anything else."""
    if unicodedata.category(character)[0] not in "LM":
        return ""
    return unicodedata.name(character, "UNNAMED").replace("-", " ").partition(" ")[0]


def _visible(text: str) -> int:
    return len("".join(text.split()))
