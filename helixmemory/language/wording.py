"""Decides when two texts say the same thing in the same words."""

from helixmemory.language.unicode import normalized

_FINAL_PUNCTUATION = " .!。！।…"


def wording(text: str) -> str:
    """Equal for texts that differ only in case, spacing and a closing stop.

    A question mark stays: "It works" and "It works?" are different news.
    """
    spaced = " ".join(normalized("NFC", text).casefold().split())
    return spaced.rstrip(_FINAL_PUNCTUATION) or spaced
