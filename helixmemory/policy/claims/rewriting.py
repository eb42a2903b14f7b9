"""Rewrites the many ways to build a sentence into a few."""

from collections.abc import Sequence
from itertools import pairwise, zip_longest

from helixmemory.policy.claims.lexicon import keys_of, lexicon, words_of
from helixmemory.policy.claims.tense import is_done, is_participle
from helixmemory.policy.claims.tokens import Token, reworded

_FINITE_BE = frozenset(["am", "is", "are", "was", "were"])
_STATES = frozenset(["married", "engaged", "hired", "use"])
_FRIGHTENING = frozenset(["scare", "scares", "frighten", "frightens", "terrify", "terrifies"])
_AFTER_IS = frozenset(["a", "the", "not", "in", "at", "from", "really", "still"])
_LONGEST_OPENING = 6
_CAUSING = frozenset(["give", "gives", "make", "makes"])


def plainly_put(tokens: list[Token]) -> list[Token]:
    """The changes that must come before the tense is read."""
    return _get_as_be(_user_as_self(_stance_as_held(_clitic_as_verb(tokens))))


def in_one_order(tokens: list[Token]) -> list[Token]:
    steps = (
        _main_clause_first,
        _apposed,
        _named,
        _with_subject,
        _active,
        _caused,
        _feared,
        _located,
    )
    for step in steps:
        tokens = step(tokens)
    tokens = reworded(_by_means(_per(tokens)))
    if any(token.key == "be" for token in tokens):
        turned = _owner_first(_possessives(tokens))
        tokens = reworded(turned) if turned != tokens else tokens
    return _compared_with_to(tokens)


def _get_as_be(tokens: list[Token]) -> list[Token]:
    """ "Logs get deleted" becomes "logs are deleted"."""
    return [
        token._replace(key="be", raw="was" if token.raw == "got" else "is")
        if token.key == "get" and after and is_done(after) and after.key not in _STATES
        else token
        for token, after in zip_longest(tokens, tokens[1:])
    ]


def _clitic_as_verb(tokens: list[Token]) -> list[Token]:
    """ "Mei's a nurse" and "Mei's got a cat" are not about anything of Mei's."""
    found = list(tokens)
    has_verb = any(token.raw in _FINITE_BE or token.raw in ("has", "have") for token in tokens)
    for at, (token, after) in enumerate(pairwise(tokens)):
        if token.key != "'s" or not at or tokens[at - 1].key in words_of("owner"):
            continue
        is_predicate = is_participle(after) or after.raw.endswith("ing")
        is_last_verb = not has_verb and not any(t.key in words_of("verb") for t in tokens[at + 2 :])
        if after.raw in ("got", "been"):
            found[at] = token._replace(key="have", raw="has")
        elif after.key in _AFTER_IS or (is_predicate and is_last_verb):
            found[at] = token._replace(key="be", raw="is")
    return found


def _stance_as_held(tokens: list[Token]) -> list[Token]:
    """ "Expressed a preference" and "reports an allergy" become "has" one."""
    held = words_of("trait") | keys_of("prefer dislike interest want need")
    found = list(tokens)
    for at, token in enumerate(tokens[:-2]):
        if token.key in words_of("reporting") and tokens[at + 1].key == "a":
            found[at] = Token("have", "has", token.start) if tokens[at + 2].key in held else token
    return found


def _user_as_self(tokens: list[Token]) -> list[Token]:
    """ "User said that they like their job" becomes "I like my job"."""
    at = next((n for n, t in enumerate(tokens[:3]) if t.key not in words_of("light", "fresh")), 0)
    if len(tokens) < at + 3 or tokens[at].raw.lower() != "user":
        return tokens
    if tokens[at + 1].raw == "has" and tokens[at + 2].key in words_of("reporting"):
        return _user_as_self([*tokens[: at + 1], *tokens[at + 2 :]])
    second, third = tokens[at + 1 : at + 3]
    is_verb = second.key in words_of("verb", "light", "fresh", "additive", "negation")
    is_inflected = is_participle(second) or (
        second.raw.endswith(("s", "ly")) and third.key not in words_of("verb")
    )
    if not (is_verb or is_inflected or second.key == "'s"):
        return tokens
    said = [t._replace(key="i") if t.key == "they" else t for t in tokens[at + 1 :]]
    opening = [t.key for t in said[:3]]
    if second.key in words_of("reporting") and "i" in opening:
        return said[opening.index("i") :]
    return [*tokens[:at], tokens[at]._replace(key="i"), *said]


def _per(tokens: list[Token]) -> list[Token]:
    """ "Twice a day" and "20 euros a month" become "every day" and "every month"."""
    found = list(tokens)
    for at in range(1, len(tokens) - 1):
        if tokens[at].key in ("a", "/") and tokens[at + 1].key in words_of("period"):
            before = tokens[max(at - 3, 0) : at]
            is_amount = any(t.key[0].isdigit() or t.raw == "twice" for t in before)
            if is_amount and before[-1].key not in words_of("preposition"):
                found[at] = tokens[at]._replace(key="every")
    return found


def _compared_with_to(tokens: list[Token]) -> list[Token]:
    """ "Like A more than B" and "prefer A over B" become "prefer A to B"."""
    keys = [token.key for token in tokens]
    if "like" in keys and "than" in keys and keys[keys.index("than") - 1] in ("more", "better"):
        tokens = [Token("prefer", "", -1) if t.key == "like" else t for t in tokens]
        del tokens[keys.index("than") - 1]
    elif "prefer" not in keys:
        return tokens
    return [Token("to", "", -1) if t.key in ("over", "than", "instead") else t for t in tokens]


def _with_subject(tokens: list[Token]) -> list[Token]:
    """ "Lives in Oslo" is about the user."""
    rest = [token for token in tokens[:4] if token.key not in words_of("fresh", "additive")]
    if len(rest) < 2:
        return tokens
    first, second = rest[:2]
    raw = first.raw.lower()
    is_verb = first.key in words_of("verb") or first.key == "do"
    is_inflected = raw.endswith("s") or is_participle(first) or raw in ("would", "can")
    if (raw, second.key) == ("not", "a"):
        return [Token("i", "", -1), Token("be", "am", -1), *tokens]
    is_noun = first.key in words_of("nounlike") and second.key in words_of("verb")
    is_bare = (is_verb and is_inflected and not is_noun) or (raw, second.key) == ("no", "longer")
    return [Token("i", "", -1), *tokens] if is_bare or first.key in words_of("trait") else tokens


def _main_clause_first(tokens: list[Token]) -> list[Token]:
    """ "While I cook, I sing" becomes "I sing while I cook"."""
    keys = [token.key for token in tokens]
    if len(keys) < 4 or ";" in keys or keys.count(",") > 1:
        return tokens
    is_regular = keys[0] == "every" and not words_of("time").isdisjoint(keys[1:3])
    if not (is_regular or keys[0] in words_of("subordinator", "preposition") or keys[0] == "if"):
        return tokens
    if "," in keys:
        at = keys.index(",")
        return [*tokens[at + 1 :], *tokens[:at]]
    for at in range(2, min(len(keys) - 1, _LONGEST_OPENING)):
        is_subject = keys[at] in ("i", "we") or (
            keys[at] == "the" and keys[at - 1] in words_of("time")
        )
        if is_subject and keys[at - 1] not in words_of("preposition"):
            return [*tokens[at:], *tokens[:at]]
    return tokens


def _apposed(tokens: list[Token]) -> list[Token]:
    """ "Ines, my daughter, is" becomes "my daughter Ines is"."""
    commas = [at for at, token in enumerate(tokens) if token.key == ","]
    is_aside = len(commas) > 1 and commas[0] == 1 and 4 < commas[1] < 7 and tokens[3].key == "'s"
    if not is_aside or tokens[0].key in lexicon().known:
        return tokens
    return [*tokens[2 : commas[1]], tokens[0]._replace(is_name=True), *tokens[commas[1] + 1 :]]


def _located(tokens: list[Token]) -> list[Token]:
    """ "There is A in B" becomes "B has A"."""
    keys = [token.key for token in tokens]
    at = next((place for place, key in enumerate(keys) if key in ("in", "on", "at")), 0)
    if keys[:2] != ["there", "be"] or not at or not _is_noun_phrase(tokens[at + 1 :]):
        return tokens
    if keys[-1] in words_of("time") or keys[-1][0].isdigit() or keys[-1].startswith("@"):
        return tokens
    return [*tokens[at + 1 :], Token("have", "", -1), *tokens[2:at]]


def _named(tokens: list[Token]) -> list[Token]:
    """In "a dog called Max", nobody makes a call."""
    for at, token in enumerate(tokens[:-1]):
        is_thing = any(each.key == "a" for each in tokens[max(at - 3, 1) : at])
        if token.raw == "called" and is_thing and tokens[at + 1].is_name:
            return [*tokens[:at], token._replace(key="name"), *tokens[at + 1 :]]
    return tokens


def _by_means(tokens: list[Token]) -> list[Token]:
    """ "Use A to do B" becomes "do B with A"."""
    keys = [token.key for token in tokens]
    if "use" not in keys[:2] or "to" not in keys:
        return tokens
    use, to = keys.index("use"), keys.index("to")
    means, deed = tokens[use + 1 : to], tokens[to + 1 :]
    if _is_noun_phrase(means) and _is_noun_phrase(deed):
        return [*tokens[:use], *deed, Token("with", "", -1), *means]
    return tokens


def _active(tokens: list[Token]) -> list[Token]:
    """ "B is not led by A" becomes "A not led B"."""
    keys = [token.key for token in tokens]
    if "by" not in keys or "be" not in keys[: keys.index("by")]:
        return tokens
    be, by = keys.index("be"), keys.index("by")
    verb = be + 1 + (keys[be + 1] == "not")
    agent = tokens[by + 1 :]
    if not (be and tokens[be].raw in _FINITE_BE and is_done(tokens[verb])):
        return tokens
    if keys[verb] in keys_of("employ power") or not _is_noun_phrase(agent):
        return tokens
    if agent[0].key[0].isdigit() or agent[-1].key in words_of("time"):
        return tokens
    return [*agent, *tokens[be + 1 : verb + 1], *tokens[:be], *tokens[verb + 1 : by]]


def _caused(tokens: list[Token]) -> list[Token]:
    """ "A gives me B" and "A makes me B" become "I get B from A"."""
    for at, token in enumerate(tokens[:-2]):
        if token.raw in _CAUSING and at and tokens[at + 1].raw in ("me", "us"):
            get, source = Token("get", "", -1), Token("from", "", -1)
            return [tokens[at + 1], get, *tokens[at + 2 :], source, *tokens[:at]]
    return tokens


def _feared(tokens: list[Token]) -> list[Token]:
    """ "A scares B" becomes "B is afraid of A"."""
    for at, token in enumerate(tokens):
        if token.raw in _FRIGHTENING and at:
            afraid = [Token(key, "", -1) for key in ("be", "fear", "of")]
            return [*tokens[at + 1 :], *afraid, *tokens[:at]]
    return tokens


def _possessives(tokens: list[Token]) -> list[Token]:
    """ "The A of B is" becomes "B's A is"."""
    at = next(place for place, token in enumerate(tokens) if token.key == "be")
    return [*_possessive(tokens[:at]), tokens[at], *_possessive(tokens[at + 1 :])]


def _possessive(phrase: list[Token]) -> list[Token]:
    keys = [token.key for token in phrase]
    at = next((place for place, key in enumerate(keys) if key in ("of", "for")), 0)
    owned, owner = phrase[1:at], phrase[at + 1 :]
    if at and keys[0] == "the" and _is_noun_phrase(owned) and _is_noun_phrase(owner):
        return [*owner, Token("'s", "", -1), *owned]
    return phrase


def _owner_first(tokens: list[Token]) -> list[Token]:
    """ "Ana is my manager" becomes "my manager is Ana"."""
    keys = [token.key for token in tokens]
    at = keys.index("be")
    before, after = tokens[:at], tokens[at + 1 :]
    if after and (after[0].raw.endswith("ing") or not after[0].raw):  # "I am repaying my loan"
        return tokens
    if "'s" in keys[at:] and "'s" not in keys[:at] and all(map(_is_noun_phrase, (before, after))):
        first = before[0]
        is_name = first.raw.istitle() and first.key not in lexicon().known
        return [*after, tokens[at], first._replace(is_name=first.is_name or is_name), *before[1:]]
    return tokens


def _is_noun_phrase(tokens: Sequence[Token]) -> bool:
    others = words_of("preposition", "conjunction", "negation")
    return bool(tokens) and not any(
        each.key in others or each.key in ("be", ",") for each in tokens
    )
