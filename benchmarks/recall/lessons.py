"""Puts the messages that the gate is fitted on to real stores, and keeps each candidate's clues."""

import random
from collections.abc import AsyncIterator, Iterator, Sequence
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.corpus import Corpus, Question
from benchmarks.recall.labelled import buried, crowded, filler, for_recall, read_users
from benchmarks.recall.padded import SIZES, keep, kept_store, padded, padded_with_chat
from benchmarks.recall.real_chat import RealChat
from benchmarks.small_sets import read_small_sets
from helixmemory import HelixMemory
from helixmemory.context.surfacing import gate
from helixmemory.fusion.reader import Ranking
from helixmemory.index.arrays import Floats, Mask
from helixmemory.language.pleasantries import is_pleasantry
from helixmemory.runtime.runtime import Runtime
from helixmemory.types import inputs
from helixmemory.types.scope import Scope

_BY_WORDS = ["bias", "gap", "share", "plain_share", "rare_words", "shared_words", "wordiness"]
_BY_WORDS += ["length", "unspaced", "named_speaker", "asks_about_self", "only_asks"]
_BY_VECTORS = [*_BY_WORDS, "cosine", "local_cosine", "plain_cosine", "crowding"]
_BY_VECTORS += ["generality", "small_talk", "concern"]
CLUES = {
    "keywords": _BY_WORDS,
    "vectors": _BY_VECTORS,
    "tokens": [*_BY_VECTORS, "token_lead", "mean_token_lead", "weakest_token"],
}
_STORES = [
    ("en", "default", SIZES),
    ("zh", "multilingual", SIZES),
    ("en", "multilingual", SIZES[:2]),
    ("en", "none", SIZES),
    ("zh", "none", SIZES),
]
_TINY_STORES = (0, 1, 2, 5, 8, 14, 20)  # where a user's memories are cut


class Lesson(NamedTuple):
    """One message. Its candidates are in the search's order."""

    question: Question
    store: str
    clues: dict[str, Floats]
    standing: Floats
    relevant: Mask

    def clue(self, name: str) -> Floats:
        return np.prod([self.clues[each] for each in name.split("*")], axis=0)


class _Case(NamedTuple):
    scope: Scope
    questions: Sequence[Question]


async def lessons(cache: Path, chat: RealChat) -> list[Lesson]:
    found = []
    for language, model, sizes in _STORES:
        async with kept_store(cache, language, model) as memory:
            store = await memory._handle.runtime()
            cases = [case async for case in _labelled(memory, language, sizes)]
            # By words alone, silence among real chat would cost even the plainest matches.
            if model != "none":
                cases += [case async for case in _among_chat(memory, language, chat, max(sizes))]
            if language == "en" and model != "multilingual":
                cases += [case async for case in _others(memory, chat.locomo)]
            for scope, questions in cases:
                for each in (each for each in questions if not is_pleasantry(each.text)):
                    finish = partial(_lesson, store, each, f"{language} {model} {scope.user_id}")
                    search = inputs.Question(query=each.text, limit=10)
                    found.append(await store.reader.read(scope, search, finish))
    return found


def _lesson(store: Runtime, question: Question, name: str, ranking: Ranking) -> Lesson:
    for entries, clues in gate.with_clues(store, ranking.ranked):
        order, names = [entry.position for entry in entries], CLUES[clues.profile]
        table = dict(zip(names, clues.table(names)[:, order], strict=True))
        relevant = np.array([entry.group.known.id in question.evidence for entry in entries])
        return Lesson(question, name, table, gate.standing(entries[0].scores)[order], relevant)
    return Lesson(question, name, {}, np.zeros(0, np.float32), np.zeros(0, bool))


async def _labelled(
    memory: HelixMemory, language: str, sizes: Sequence[int]
) -> AsyncIterator[_Case]:
    users = read_users(language, "fit")
    for size in sizes:
        user_id = await padded(memory, language, size)
        yield _Case(Scope(user_id), crowded(language, filler(language, size - SIZES[0]), 18))
        for user in users:
            yield _Case(Scope(user_id, project=user.name), [*user.questions, *buried(user)])
    for user in users:
        for turn, (start, end) in enumerate(pairwise(_TINY_STORES)):
            items, project = user.items[start:end], f"{user.name} {start}"
            await keep(memory, items, "tiny", project)
            ids = {item.id for item in items}
            needs = [each for each in user.questions if each.evidence & ids]
            others = [each for each in user.questions if not each.evidence][turn % 4 :: 4]
            yield _Case(Scope("tiny", project=project), needs + others)


async def _among_chat(
    memory: HelixMemory, language: str, chat: RealChat, largest: int
) -> AsyncIterator[_Case]:
    """Not for `ask`: the chat may answer what is labelled as having no answer."""
    for user_id in (await padded_with_chat(memory, language, "fit", chat, largest)).values():
        for user in read_users(language, "fit"):
            yield _Case(Scope(user_id, project=user.name), for_recall(user))


async def _others(memory: HelixMemory, conversations: Sequence[Corpus]) -> AsyncIterator[_Case]:
    for corpus in read_small_sets():
        await keep(memory, corpus.items, corpus.name)
        questions = [Question(each.text, each.evidence, "asked") for each in corpus.questions]
        questions += [Question(text, frozenset(), "asked") for text in corpus.unanswerable]
        yield _Case(Scope(corpus.name), questions)
    for corpus, other in zip(conversations, [*conversations[1:], *conversations[:1]], strict=True):
        await keep(memory, corpus.items, corpus.name)
        own = [Question(each.text, each.evidence, "dialogue") for each in corpus.questions[::4]]
        yield _Case(Scope(corpus.name), [*own, *_misaddressed(other, corpus)])


def _misaddressed(source: Corpus, target: Corpus) -> Iterator[Question]:
    """One conversation's questions under another's names, which mostly has no answer to them."""
    names = [sorted({item.speaker or "" for item in each.items}) for each in (source, target)]
    for question in random.Random(0).sample(source.questions, 20):
        text = question.text
        for old, new in zip(*names, strict=True):
            text = text.replace(old, new)
        yield Question(text, frozenset(), "dialogue")
