"""Unicode normalization, in time that grows no faster than the text."""

import unicodedata
from typing import Literal

import regex

# Normalizing sorts each run of combining marks, in quadratic time. No writing has a run of over 30.
_SURPLUS_MARKS = regex.compile(r"([\p{M}\uff9e\uff9f]{30})[\p{M}\uff9e\uff9f]+")


def normalized(form: Literal["NFC", "NFD", "NFKC", "NFKD"], text: str) -> str:
    if text.isascii():
        return text
    return unicodedata.normalize(form, _SURPLUS_MARKS.sub(r"\1", text))
