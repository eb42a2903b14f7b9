"""Other ways to build the same sentence. Each gives `None` where it does not apply."""

from collections.abc import Iterator

from helixmemory.policy.claims.grammar import Word
from helixmemory.policy.claims.lexicon import keys_of, words_of
from helixmemory.policy.claims.reading import Claim, keys

Words = tuple[Word, ...]
_BE = Word("be", "")
_FAVOURS = (["like", "best"], ["like", "most"])


def forms(claim: Claim) -> Iterator[Words]:
    yield claim.words
    if claim.is_english and claim.rest:
        yield from filter(None, (recast(claim) for recast in _RECASTS))


def _as_owned(claim: Claim) -> Words | None:
    """ "I have a dog named Rex" as "my dog is Rex"; "I have blue eyes" as "my eyes are blue"."""
    rest, said = claim.rest, [word.key for word in claim.rest]
    if claim.verb == "name":
        return (*claim.words[: claim.verb_at], _BE, *rest) if len(claim.subject) > 1 else None
    if claim.verb not in keys_of("have own") or not claim.verb_at or claim.has("negation"):
        return None
    if "name" in said[1:-1]:
        at = said.index("name", 1)
        return _owning(claim, rest[:at], rest[at + 1 :])
    is_phrase = len(rest) > 1 and all(word.is_joined for word in rest[1:])
    return _owning(claim, rest[-1:], rest[:-1]) if is_phrase else None


def _as_role(claim: Claim) -> Words | None:
    """ "We use Redis as the cache" as "our cache is Redis"."""
    at = _marked(claim.rest, "as", "for")
    if claim.verb == "use" and at and claim.verb_at:
        return _owning(claim, claim.rest[at:], claim.rest[:at])
    return None


def _as_used(claim: Claim) -> Words | None:
    """ "My editor is Vim" as "I use Vim"."""
    owner, *tool = claim.words[: claim.verb_at + 1]
    if claim.verb == "be" and len(tool) == 2 and owner.owns and tool[0].key in words_of("tool"):
        return (owner._replace(owns=False), Word("use", ""), *claim.rest)
    return None


def _as_job(claim: Claim) -> Words | None:
    """ "Works at Norva as a chef" as "is a chef at Norva"."""
    if claim.verb == "employ" and (at := _marked(claim.rest, "as")):
        return (*claim.words[: claim.verb_at], _BE, *_bare(claim.rest[at:]), *claim.rest[:at])
    return None


def _as_plain(claim: Claim) -> Words | None:
    """ "Vim is the editor Ana likes best" as "Ana's favourite editor is Vim"."""
    rest = claim.rest
    if claim.verb != "be" or len(rest) < 4 or [word.key for word in rest[-2:]] not in _FAVOURS:
        return None
    owner = rest[-3]._replace(owns=True, is_joined=False)
    favourite = Word("favourit", "", is_joined=True)
    return (owner, favourite, *rest[:-3], _BE, *claim.words[: claim.verb_at])


def _as_timed(claim: Claim) -> Words | None:
    """ "Standup starts at nine" as "standup is at nine"."""
    if claim.verb == "start" and claim.rest[0].mark == "at" and claim.rest[0].is_number:
        return (*claim.words[: claim.verb_at], _BE, *claim.rest)
    return None


def _as_reordered(claim: Claim) -> Words | None:
    """ "I like tea and jazz" as "I like jazz and tea". Things that are done keep their order."""
    if len(claim.rest) != 3 or claim.rest[1].key != "and" or not claim.has("many"):
        return None
    first, both, second = claim.rest
    turned = (second._replace(mark=first.mark), both, first._replace(mark=""))
    return (*claim.words[: claim.verb_at + 1], *turned)


def _as_traded(claim: Claim) -> Words | None:
    """ "Tom and Ana are" as "Ana and Tom are"."""
    if claim.verb_at == 3 and claim.words[1].key == "and" and "and" not in keys(claim.rest):
        return (*reversed(claim.words[:3]), *claim.words[3:])
    return None


def _as_denied(claim: Claim) -> Words | None:
    """ "Avoid tabs" as "do not use tabs"."""
    if claim.verb == "avoid" and not claim.has("negation"):
        return (*claim.words[: claim.verb_at], Word("not", ""), Word("use", ""), *claim.rest)
    return None


def _owning(claim: Claim, owned: Words, value: Words) -> Words:
    *before, owner = claim.words[: claim.verb_at]
    head = owned[0]._replace(mark="", is_joined=True, is_definite=True)
    return (*before, owner._replace(owns=True), head, *owned[1:], _BE, *value)


def _marked(words: Words, *marks: str) -> int:
    return next((at for at, word in enumerate(words) if word.mark in marks), 0)


def _bare(words: Words) -> Words:
    return (words[0]._replace(mark=""), *words[1:])


_RECASTS = (
    _as_owned,
    _as_role,
    _as_used,
    _as_job,
    _as_plain,
    _as_timed,
    _as_reordered,
    _as_traded,
    _as_denied,
)
