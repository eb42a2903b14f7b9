"""What surfaces and what stays quiet, on messages that the gate was not fitted on."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from statistics import fmean

from benchmarks.corpus import Corpus, Question
from benchmarks.datasets import read_madial
from benchmarks.recall.labelled import for_recall, read_users
from benchmarks.recall.padded import keep, kept_store, padded, padded_with_chat
from benchmarks.recall.real_chat import RealChat
from benchmarks.report import Row, at_least, print_table
from helixmemory import HelixMemory

WITH_TARGETS = [("en", "default"), ("zh", "multilingual")]
_WITHOUT = [("en", "none"), ("zh", "none")]


async def gate(cache: Path, sizes: Sequence[int], chat: RealChat | None) -> None:
    recalled, answered = [], []
    for language, model in [*WITH_TARGETS, *_WITHOUT]:
        users = read_users(language, "held")
        async with kept_store(cache, language, model) as memory:
            stores = [("templates", size, await padded(memory, language, size)) for size in sizes]
            if chat:
                by_size = await padded_with_chat(memory, language, "held", chat, max(sizes))
                stores += [("real chat", size, user_id) for size, user_id in by_size.items()]
            for filler, size, user_id in stores:
                label = {"Language": language, "Model": model, "Filler": filler, "Memories": size}
                recalled.append(label | await _recalled(memory, user_id, users, model != "none"))
                answered.append(label | await _answered(memory, user_id, users))
    print_table("Recall: needs that surface, and unrelated messages that get nothing", recalled)
    print_table("Ask", answered)


async def _recalled(
    memory: HelixMemory, user_id: str, users: Sequence[Corpus], has_targets: bool
) -> dict[str, object]:
    right, items = defaultdict(list), []
    for user in users:
        for question in for_recall(user):
            context = await memory.recall(question.text, user_id=user_id, project=user.name)
            ids = [hit.memory.id for hit in context.hits]
            right[question.category].append(_is_right(question, ids))
            items += [len(ids)] if ids and question.category == "direct" else []
    right["silent"] = right["personal"] + right["impersonal"]
    names = ("direct", "silent", "personal", "impersonal", "indirect", "buried", "rambling")
    shares = {name.capitalize(): fmean(right[name]) for name in names}
    targets = {"Direct": 0.85, "Silent": 0.9, "Indirect": 0.22} if has_targets else {}
    verdicts = "; ".join(at_least(shares[name], target) for name, target in targets.items())
    return {**shares, "Items": fmean(items), "Targets": verdicts}


async def _answered(
    memory: HelixMemory, user_id: str, users: Sequence[Corpus]
) -> dict[str, object]:
    right, wrong = defaultdict(list), []
    for user in users:
        for question in (each for each in user.questions if each.category == "asked"):
            answer = await memory.context.ask(question.text, user_id=user_id, project=user.name)
            is_right = _is_right(question, [hit.memory.id for hit in answer.hits[:1]])
            right[bool(question.evidence)].append(is_right)
            wrong += [answer.known and not is_right] if question.evidence else []
    return {
        "Answerable: right": fmean(right[True]),
        "Answerable: wrong": fmean(wrong),
        "Unanswerable: declined": fmean(right[False]),
    }


def _is_right(question: Question, ids: Sequence[str]) -> bool:
    return not question.evidence.isdisjoint(ids) if question.evidence else not ids


async def madial(cache: Path, folder: Path) -> None:
    rows = [await _madial(cache, folder, *each) for each in [*WITH_TARGETS, ("zh", "none")]]
    print_table("Recall on MADial-Bench", rows)


async def _madial(cache: Path, folder: Path, language: str, model: str) -> Row:
    corpus = read_madial(folder, language)
    async with kept_store(cache, language, model) as memory:
        await keep(memory, corpus.items, corpus.name)
        contexts = [await memory.recall(q.text, user_id=corpus.name) for q in corpus.questions]
    given = [[hit.memory.id for hit in context.hits] for context in contexts]
    return {
        "Language": language,
        "Model": model,
        "Anything surfaces": fmean(map(bool, given)),
        "A labelled memory surfaces": fmean(map(_is_right, corpus.questions, given)),
        "Recall": evidence_recall(corpus.questions, given),
        "Items": fmean(map(len, given)),
    }


def evidence_recall(questions: Iterable[Question], given: Iterable[Sequence[str]]) -> float:
    return fmean(each.recall(ids, len(ids)) for each, ids in zip(questions, given, strict=True))
