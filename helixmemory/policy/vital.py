"""Spots what must never be forgotten, such as an allergy or a medication."""

import re
import tomllib
from functools import cache
from importlib import resources
from typing import NamedTuple

from helixmemory.language.unicode import normalized

_LONGEST = 400  # characters; a longer text merely mentions such things
_WORD = re.compile(r"[a-z0-9]+")
_SENTENCE = re.compile(r"[^.!?\n。！？।;；]+[?？]?")


class _Rules(NamedTuple):
    signs: re.Pattern[str]
    exceptions: re.Pattern[str]
    triggers: frozenset[str]


def is_vital(text: str) -> bool:
    if len(text) > _LONGEST:
        return False
    rules, text = _rules(), text.lower()
    if not text.isascii():
        text = normalized("NFC", text).replace("’", "'")
    elif rules.triggers.isdisjoint(_WORD.findall(text)):
        return False
    return any(
        rules.signs.search(sentence) and not rules.exceptions.search(sentence.strip())
        for sentence in _SENTENCE.findall(text)
    )


@cache
def _rules() -> _Rules:
    source = (resources.files(__package__) / "vital.toml").read_text("utf-8")
    data = tomllib.loads(normalized("NFC", source))
    lists = {name: words.split() for name, words in data["words"].items()}
    choices = {name: f"(?:{'|'.join(words)})" for name, words in lists.items()}

    def compiled(patterns: list[str]) -> re.Pattern[str]:
        return re.compile(re.sub(r"<(\w+)>", lambda name: choices[name[1]], "|".join(patterns)))

    triggers = frozenset(word for name in data["triggers"] for word in lists[name])
    return _Rules(compiled(data["signs"]), compiled(data["exceptions"]), triggers)
