"""What a recall spends: tokens for the evidence that it finds, and time beside a search."""

from collections.abc import Sequence
from datetime import UTC
from pathlib import Path
from statistics import fmean, median

from benchmarks.bare_index import as_memory
from benchmarks.corpus import Corpus
from benchmarks.held_out import weights_without
from benchmarks.recall.labelled import read_users
from benchmarks.recall.padded import keep, kept_store, padded
from benchmarks.recall.quality import evidence_recall
from benchmarks.report import Row, at_most, print_table
from benchmarks.timing import awaited
from helixmemory import HelixMemory
from helixmemory.policy.quoting import Quote, count_tokens

BUDGETS = (250, 500, 1000, 2000)
_WARM_UP = 30


async def tokens(cache: Path, conversations: Sequence[Corpus]) -> None:
    async with kept_store(cache, "en", "default") as memory:
        for conversation in conversations:
            await keep(memory, conversation.items, conversation.name)
        rows = [await _within(budget, memory, conversations) for budget in BUDGETS]
    whole = fmean(_whole_history(each) for each in conversations)
    rows.append({"Budget": "whole history", "Tokens spent": round(whole), "Evidence recall": 1.0})
    print_table("LoCoMo: evidence in the recalled block", rows)


async def _within(budget: int, memory: HelixMemory, conversations: Sequence[Corpus]) -> Row:
    questions, contexts = [], []
    for conversation in conversations:
        with weights_without(conversation.name):
            for question in conversation.questions:
                questions.append(question)
                contexts.append(
                    await memory.recall(question.text, budget=budget, user_id=conversation.name)
                )
    given = [[hit.memory.id for hit in context.hits] for context in contexts]
    return {
        "Budget": budget,
        "Tokens spent": round(fmean(context.tokens for context in contexts)),
        "Evidence recall": evidence_recall(questions, given),
        "Items": fmean(map(len, given)),
        "Of them excerpts": fmean(context.text.count(", excerpt") for context in contexts),
    }


def _whole_history(conversation: Corpus) -> int:
    """Counted as a block is."""
    return sum(count_tokens(Quote.of(as_memory(each), UTC).line) + 1 for each in conversation.items)


async def time(cache: Path, sizes: Sequence[int]) -> None:
    rows = []
    async with kept_store(cache, "en", "default", is_timed=True) as memory:
        for size in sizes:
            rows += await _timed(memory, await padded(memory, "en", size), size)
    print_table("Recall beside search, median ms", rows)


async def _timed(memory: HelixMemory, user_id: str, size: int) -> list[Row]:
    times: dict[str, list[tuple[float, ...]]] = {"needs": [], "unrelated": []}
    for user in read_users("en"):
        scope = {"user_id": user_id, "project": user.name}
        await memory.context.reset(user.name, user_id=user_id)
        for question in user.questions[:_WARM_UP]:
            await memory.recall(question.text, **scope)
        for question in user.questions:
            calls = (
                memory.search(question.text, **scope),
                memory.recall(question.text, **scope),
                memory.recall(question.text, session_id=user.name, **scope),
            )
            took = tuple([await awaited(call) for call in calls])
            times["needs" if question.evidence else "unrelated"].append(took)
    return [_row(size, messages, taken) for messages, taken in times.items()]


def _row(size: int, messages: str, times: Sequence[tuple[float, ...]]) -> Row:
    search, alone, in_session = map(median, zip(*times, strict=True))
    ratio = max(alone, in_session) / search
    return {
        "Memories": size,
        "Messages": messages,
        "Search": search,
        "Recall": alone,
        "In a session": in_session,
        "Ratio": ratio,
        "Target": at_most(ratio, 1.5),
    }
