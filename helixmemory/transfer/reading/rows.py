"""What every reader gives, and the names under which files hold the same things."""

import re
from functools import lru_cache
from typing import Any, NamedTuple

from helixmemory.i18n import Message

Fields = dict[str, Any]


class Row(NamedTuple):
    line: int
    value: Any
    is_cells: bool = False  # so that all of its values are text


class Bad(NamedTuple):
    line: int | None
    cause: Message | str


#: Each field's spellings, the best first.
SPELLINGS = {
    "content": "content memory text fact note message body memories facts notes data 内容 记忆",
    "id": "id memory_id",
    "user_id": "user_id userid user",
    "agent_id": "agent_id agentid agent",
    "project": "project",
    "key": "key",
    "kind": "kind",
    "session_id": "session_id sessionid run_id conversation_id session thread_id",
    "speaker": "speaker role sender",
    "occurred_at": "occurred_at timestamp date datetime date_time created_at created created_on "
    "created_date created_time date_created date_added added_on added_at sent_at ts time "
    "create_time 日期",
    "expires_at": "expires_at expiration_date expires",
    "title": "title",
    "importance": "importance",
    "emotion": "emotion",
    "pinned": "pinned",
    "lasting": "lasting",
    "resolved": "resolved",
    "private": "private",
    "tags": "tags categories tag category labels",
    "paths": "paths",
    "shared_with": "shared_with",
    "metadata": "metadata",
}
NAMES = {field: tuple(names.split()) for field, names in SPELLINGS.items()}
_FIELD_OF = {name: field for field, names in NAMES.items() for name in names}
KNOWN = frozenset(_FIELD_OF)
#: Around what was copied from a chat or a page.
FENCE = re.compile(r"```\w*\s*")
_WORD_BREAK = re.compile(r"[\s_-]+|(?<=[a-z])(?=[A-Z])")


@lru_cache(maxsize=1024)
def plain_name(name: str) -> str:
    """`User ID`, `userId` and `user-id` are all `user_id`."""
    return _WORD_BREAK.sub("_", name.strip(" \t\r\n\ufeff\xa0\u200b*:")).casefold()


def fields_in(row: Fields) -> set[str | None]:
    return {_FIELD_OF.get(plain_name(name)) for name, v in row.items() if v not in (None, "")}


def completed(row: Fields, around: Fields) -> Fields:
    """With what is said `around` it, unless the row says that itself, under whatever name."""
    own = fields_in(row) if around else ()
    return row | {name: v for name, v in around.items() if _FIELD_OF[plain_name(name)] not in own}
