"""Filler from public chats. Unlike the templated kind, it touches on most everyday subjects."""

import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from benchmarks.corpus import Corpus, Item
from benchmarks.datasets import read_locomo, read_madial

_MADIAL_TURN = re.compile(r"^<(\w+)>[:：]\W*(.+?)[\"”]?$", re.MULTILINE)
_LONG_AGO = datetime(2024, 1, 1, tzinfo=UTC)


class RealChat(NamedTuple):
    locomo: list[Corpus]
    madial: dict[str, Corpus]  # by language

    @classmethod
    def read(cls, locomo: Path, madial: Path) -> "RealChat":
        return cls(read_locomo(locomo), {each: read_madial(madial, each) for each in ("en", "zh")})

    def filler(self, language: str, part: str) -> list[Item]:
        """MADial's memories, then turns. The parts "fit" and "held" have no text in common."""
        half = slice(("fit", "held").index(part), None, 2)
        madial = self.madial[language]
        chats = map(_as_own, self.locomo) if language == "en" else _dialogues(madial)
        items = [*madial.items[half], *(turn for chat in list(chats)[half] for turn in chat)]
        return [
            replace(item, id=f"filler {number}", occurred_at=item.occurred_at or _LONG_AGO)
            for number, item in enumerate(items)
        ]


def _as_own(conversation: Corpus) -> list[Item]:
    """As if the user had talked with an assistant, so that no name gives the filler away."""
    user = conversation.items[0].speaker
    return [
        replace(
            turn,
            speaker="user" if turn.speaker == user else "assistant",
            session_id=f"{conversation.name} {turn.session_id}",
        )
        for turn in conversation.items
    ]


def _dialogues(madial: Corpus) -> Iterator[list[Item]]:
    for number, dialogue in enumerate(madial.questions):
        yield [
            Item("", text, "assistant" if name == "Assistant" else "user", f"dialogue {number}")
            for name, text in _MADIAL_TURN.findall(dialogue.text)
        ]
