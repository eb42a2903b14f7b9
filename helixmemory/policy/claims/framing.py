"""Drops what only leads into a statement or trails it: "oh, and just so you know", "lol"."""

from collections.abc import Sequence

from helixmemory.policy.claims.lexicon import keys_of, words_of
from helixmemory.policy.claims.tokens import Token

_LONGEST_FRAME = 9
_SHORTEST_STATEMENT = 2


def unframed(tokens: list[Token]) -> list[Token]:
    tokens = tokens[_opening(tokens) :]
    while len(tokens) > _SHORTEST_STATEMENT and tokens[-1].key in words_of("tag") | {",", ";"}:
        tokens = tokens[:-1]
    commas = [at for at, token in enumerate(tokens) if token.key == ","]
    if commas and commas[-1] >= _SHORTEST_STATEMENT and _is_aside(tokens[commas[-1] :]):
        return tokens[: commas[-1]]
    return tokens


def _opening(tokens: Sequence[Token]) -> int:
    most = min(_LONGEST_FRAME, len(tokens) - _SHORTEST_STATEMENT)
    framing = words_of("filler", "telling", "frame")
    end = next((at for at in range(most) if tokens[at].key not in framing), most)
    return next((at for at in range(end, 0, -1) if _leads_in(tokens[:at], tokens[at:])), 0)


def _leads_in(frame: Sequence[Token], rest: Sequence[Token]) -> bool:
    """Not "remember my birthday", "I know that song" or "reference: AB12"."""
    if all(token.key in words_of("filler") for token in frame):
        return frame[-1].key == "," or not (rest[0].is_name or rest[0].key[0].isdigit())
    is_clause = any(token.key in words_of("verb") for token in rest[1:])
    is_own = rest[0].raw.lower() in ("i", "we")
    is_set_off = frame[-1].key in (",", "that") or is_own
    is_heading = len(frame) == 2 and frame[0].key in words_of("heading") and frame[1].key == ","
    return is_heading or (is_clause and is_set_off and _is_aside(frame))


def _is_aside(tokens: Sequence[Token]) -> bool:
    """It is only about the telling. "Don't forget" is, but neither "forget" nor "I don't know"."""
    said = {token.key for token in tokens}
    if not said <= words_of("filler", "telling", "frame") or said.isdisjoint(words_of("telling")):
        return False
    return "case" in said or ("not" in said) == bool(said & keys_of("forget"))
