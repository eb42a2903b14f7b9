"""Hermes's hooks. All of them block, and Hermes calls them from several threads."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from agent.memory_provider import MemoryProvider

from helixmemory.client import HelixMemory
from helixmemory.i18n import Translator
from helixmemory.integrations.hermes import installing, transcripts, workspace
from helixmemory.integrations.link import Link
from helixmemory.integrations.tools import Toolbox
from helixmemory.integrations.tools.definition import Who
from helixmemory.integrations.turns import TOOL_PREFIX, USUAL_TOOLS, Conversation, Turn
from helixmemory.types.inputs import UNSET, Unset
from helixmemory.types.keepsakes import Mirrored

Messages = Sequence[Mapping[str, Any]]

_TOOLS = (
    *USUAL_TOOLS,
    "list",
    "feedback",
    "note_person",
    "note_date",
    "write_letter",
    "sticky_note",
)
_UNNAMED_PROFILES = (None, "default", "custom")


class HelixProvider(MemoryProvider):
    """Reads its options from `helixmemory.json` in the Hermes home."""

    def __init__(self) -> None:
        self._link: Link | None = None
        self._workspace: Path | None = None
        self._captured: set[Turn] = set()
        self._shown_by_hermes: list[str] = []

    @property
    def name(self) -> str:
        return installing.NAME

    def is_available(self) -> bool:
        return True

    def initialize(self, session_id: str, **kwargs: Any) -> None:
        self.shutdown()
        hermes_home = Path(kwargs.get("hermes_home") or installing.default_home())
        options = installing.read_options(hermes_home)
        link = Link(options.get("home"))
        is_primary = kwargs.get("agent_context", "primary") == "primary"
        read_only = not is_primary or kwargs.get("platform") == "cron"
        self._conversation = Conversation(link.memory, _who(options, kwargs), session_id, read_only)
        # The files belong to whoever runs Hermes, and not to each person who writes to it.
        is_owner = bool(options.get("user_id") or not kwargs.get("user_id"))
        self._workspace = hermes_home / "memories" if is_owner and not read_only else None
        self._link = link
        self._shown_by_hermes = workspace.shown_by_hermes(self._mirror())

    def shutdown(self) -> None:
        link, self._link = self._link, None
        if link:
            link.close()

    def system_prompt_block(self) -> str:
        text = self._link.run(self._conversation.wake()) if self._link else ""
        return workspace.without_blocks(text, self._shown_by_hermes)

    def prefetch(self, query: str, *, session_id: str = "") -> str:
        return self._link.run(self._within(session_id).recall(query)) if self._link else ""

    def sync_turn(
        self,
        user_content: str,
        assistant_content: str,
        *,
        session_id: str = "",
        messages: Messages | None = None,
    ) -> None:
        if self._link:
            turns = [Turn("user", user_content), Turn("assistant", assistant_content)]
            self._link.run(self._within(session_id).capture(turns))
            self._captured.update(turns, transcripts.turns_in(messages or ())[-1:])
            self._mirror()

    def on_session_end(self, messages: Messages) -> None:
        """Captures what came after the last captured turn, as when the user interrupted."""
        if self._link:
            turns = transcripts.turns_in(messages)
            self._link.run(transcripts.catch_up(self._conversation, turns, self._captured))
            self._captured.update(turns)
            self._mirror()

    def on_pre_compress(self, messages: Messages) -> str:
        if self._link:
            self.on_session_end(messages)
            self._link.run(self._conversation.reset())
        return ""

    def on_session_switch(
        self, new_session_id: str, *, reset: bool = False, rewound: bool = False, **kwargs: Any
    ) -> None:
        if self._link:
            self._conversation = self._within(new_session_id)
            if reset:
                self._captured = set()
            if rewound:
                self._link.run(self._conversation.reset())

    def on_memory_write(
        self, action: str, target: str, content: str, metadata: Mapping[str, Any] | None = None
    ) -> None:
        """Hermes's own memory tool has changed MEMORY.md or USER.md."""
        self._mirror()

    def get_tool_schemas(self) -> list[dict[str, Any]]:
        """Hermes asks before `initialize`, too."""
        if self._link:
            toolbox = self._conversation.toolbox(_TOOLS)
        else:
            toolbox = Toolbox(HelixMemory(), names=_TOOLS, prefix=TOOL_PREFIX)
        return [tool["function"] for tool in toolbox.openai()]

    def handle_tool_call(self, tool_name: str, args: Mapping[str, Any], **kwargs: Any) -> str:
        if self._link is None:
            return json.dumps(
                {"error": "Memory did not start. Go on without it, and tell the user"}
            )
        result = self._link.run(self._conversation.toolbox(_TOOLS).call(tool_name, args))
        return json.dumps(result, ensure_ascii=False)

    def get_config_schema(self) -> list[dict[str, Any]]:
        say = Translator()
        return [
            {"key": "home", "description": say("detail_hermes_home")},
            {"key": "user_id", "description": say("detail_hermes_user")},
        ]

    def save_config(self, values: Mapping[str, Any], hermes_home: str) -> None:
        installing.save_options(Path(hermes_home), values)

    def _within(self, session_id: str) -> Conversation:
        return replace(self._conversation, session_id=session_id or self._conversation.session_id)

    def _mirror(self) -> list[Mirrored]:
        if (link := self._link) is None or self._workspace is None:
            return []
        return link.run(workspace.mirror(self._conversation, self._workspace))


def _who(options: Mapping[str, Any], hermes: Mapping[str, Any]) -> Who:
    return Who(
        user_id=options.get("user_id") or _user(hermes),
        agent_id=options.get("agent_id") or "hermes",
        project=options.get("project") or UNSET,
    )


def _user(hermes: Mapping[str, Any]) -> str | Unset:
    """Two platforms may give different people the same id, and profiles share nothing."""
    sender = hermes.get("user_id") and f"{hermes.get('platform')}:{hermes['user_id']}"
    if (profile := hermes.get("agent_identity")) in _UNNAMED_PROFILES:
        return sender or UNSET
    return f"{sender or 'hermes'}@{profile}"
