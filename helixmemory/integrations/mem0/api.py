"""`AsyncMemory`, and `Memory`, which blocks on it."""

from collections.abc import Generator, Iterable, Mapping
from contextlib import suppress
from typing import Any, Self

from helixmemory.blocking import Blocking, blocking
from helixmemory.errors import ConflictError, InvalidInputError, NotFoundError
from helixmemory.i18n import Message
from helixmemory.integrations.link import Link, Where
from helixmemory.integrations.mem0 import arguments, items
from helixmemory.integrations.mem0.arguments import SCOPE, Said
from helixmemory.integrations.mem0.errors import invalid, validation_error, warn_ignored
from helixmemory.integrations.mem0.shelf import Shelf, matching
from helixmemory.language.pleasantries import is_pleasantry
from helixmemory.types.inputs import UNSET

Result = dict[str, Any]

_TOP_K = 20
_OLDER_LIMIT = 100


class AsyncMemory:
    """`config` is Mem0's, and has no effect. `memory` is a `HelixMemory`, or its home."""

    def __init__(self, config: object = None, *, memory: Where = None) -> None:
        self.config = config
        self._link = Link(memory)
        self._memory = self._link.memory
        self._shelf = Shelf(self._memory)
        self._warned: set[str] = set()
        self._ignore(arguments.configured(config), "detail_mem0_config_ignored")

    @classmethod
    def from_config(cls, config_dict: Mapping[str, Any], *, memory: Where = None) -> Self:
        return cls(config_dict, memory=memory)

    def __await__(self) -> Generator[Any, None, Self]:
        """In the older spelling, `from_config` is awaited."""
        return self.__aenter__().__await__()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._link.aclose()

    def close(self) -> None:
        self._link.close()

    async def add(
        self,
        messages: Any,
        *,
        user_id: str | None = None,
        agent_id: str | None = None,
        run_id: str | None = None,
        metadata: Mapping[str, Any] | None = None,
        timestamp: Any = None,
        expiration_date: Any = None,
        infer: bool = True,
        memory_type: str | None = None,
        prompt: str | None = None,
        llm: Any = None,
        filters: Mapping[str, Any] | None = None,
    ) -> Result:
        """Stores each message in its own words. `infer` leaves out repeats and mere manners."""
        arguments.refuse_hosted_only(timestamp=timestamp)
        self._ignore_given(prompt=prompt, llm=llm, filters=filters)
        extra = arguments.own_metadata(metadata)
        if expiration_date is not None:
            extra["expiration_date"] = arguments.expiration(expiration_date)
        scope = arguments.scope_of({"user_id": user_id, "agent_id": agent_id, "run_id": run_id})
        if not scope:
            raise validation_error(Message("error_mem0_scope"), "VALIDATION_001")
        if memory_type not in (None, items.PROCEDURAL):
            raise validation_error(Message("error_mem0_memory_type"), "VALIDATION_002")
        said = list(arguments.said_in(messages))
        if memory_type and agent_id is not None and said:
            steps = Said("assistant", "\n".join(f"{each.role}: {each.text}" for each in said))
            return await self._store([steps], scope, extra | {"memory_type": memory_type})
        if infer:
            return await self._store(await self._news(said, scope), scope, extra)
        return await self._store(said, scope, extra, exact=True)

    async def _news(self, said: list[Said], scope: Mapping[str, str]) -> list[Said]:
        distinct = {each.text: each for each in reversed(said) if not is_pleasantry(each.text)}
        return [
            s for s in reversed(distinct.values()) if not await self._shelf.holds(s.text, scope)
        ]

    async def _store(
        self, said: list[Said], scope: Mapping[str, str], extra: Result, exact: bool = False
    ) -> Result:
        entries = [items.entry(each, scope, extra, exact) for each in said]
        stored = await self._memory.add_many(entries)
        return {
            "results": [
                {"id": memory.id, "memory": memory.content, "event": "ADD"}
                | ({"actor_id": each.name, "role": each.role} if exact else {})
                for each, entry, memory in zip(said, entries, stored, strict=True)
                if memory.id == entry.id  # or it was only an echo of something recalled
            ]
        }

    async def get(self, memory_id: str) -> Result | None:
        found = await self._shelf.find(memory_id)
        return items.item(found, score=None) if found else None

    async def get_all(
        self,
        /,
        *,
        filters: Mapping[str, Any] | None = None,
        top_k: int | None = None,
        show_expired: bool = False,
        **kwargs: Any,
    ) -> Result:
        """Newest first. Also takes `user_id`, `agent_id`, `run_id` and `limit`."""
        wanted, limit = self._selection(filters, top_k, kwargs)
        found = await self._shelf.newest(wanted, show_expired, limit)
        return {"results": [items.item(memory) for memory in found]}

    async def search(
        self,
        /,
        query: str,
        *,
        top_k: int | None = None,
        filters: Mapping[str, Any] | None = None,
        threshold: float | None = None,
        rerank: bool = False,
        explain: bool = False,
        reference_date: Any = None,
        show_expired: bool = False,
        **kwargs: Any,
    ) -> Result:
        """Best first. Also takes `user_id`, `agent_id`, `run_id` and `limit`."""
        arguments.refuse_hosted_only(reference_date=reference_date)
        self._ignore_given(rerank=rerank)
        lowest = arguments.lowest_score(threshold)
        if not isinstance(query, str) or not query.strip():
            raise invalid("query", "problem_empty")
        wanted, limit = self._selection(filters, top_k, kwargs)
        found = await self._shelf.best(query, wanted, show_expired, limit)
        results = [items.item(memory, score=score) for memory, score in found if score >= lowest]
        for result in results if explain else ():
            result["score_details"] = items.score_details(result["score"], lowest)
        return {"results": results}

    def _selection(self, filters: object, top_k: object, older: Result) -> tuple[Result, int]:
        self._ignore(older.keys() - {*SCOPE, "limit"})
        wanted = arguments.scoped_filters(filters, older)
        if top_k is not None:
            return wanted, arguments.count("top_k", top_k)
        if older.get("limit") is not None:
            return wanted, arguments.count("limit", older["limit"])
        return wanted, _OLDER_LIMIT if arguments.scope_of(older) else _TOP_K

    async def update(
        self,
        memory_id: str,
        text: str | None = None,
        metadata: Mapping[str, Any] | None = None,
        expiration_date: Any = UNSET,
        data: str | None = None,
    ) -> Result:
        """`metadata` is merged into what is there. `data` is the older name of `text`."""
        text = data if text is None else text
        if text is None and metadata is None and expiration_date is UNSET:
            raise InvalidInputError(Message("error_mem0_nothing_to_update"))
        extra = arguments.own_metadata(metadata)
        extra.pop("created_at", None)
        if expiration_date is not UNSET:
            extra["expiration_date"] = arguments.expiration(expiration_date)
        expires_at = items.end_of(extra["expiration_date"]) if "expiration_date" in extra else UNSET
        while True:  # until no other write gets in between reading and merging
            old = await self._shelf.require(memory_id)
            with suppress(ConflictError, NotFoundError):
                await self._memory.update(
                    old.id,
                    content=UNSET if text is None else text,
                    metadata=old.metadata | extra,
                    expires_at=expires_at,
                    expected_version=old.version,
                    user_id=old.user_id,
                )
                return {"message": "Memory updated successfully!"}

    async def delete(self, memory_id: str) -> Result:
        """Destroys its history too."""
        found = await self._shelf.require(memory_id)
        with suppress(NotFoundError):
            await self._memory.delete(found.id, user_id=found.user_id)
        return {"message": "Memory deleted successfully!"}

    async def delete_all(
        self, user_id: str | None = None, agent_id: str | None = None, run_id: str | None = None
    ) -> Result:
        given = {"user_id": user_id, "agent_id": agent_id, "run_id": run_id}
        scope = arguments.scoped_filters(None, given)
        await self._shelf.clear(scope, matching(scope, expired=True))
        return {"message": "Memories deleted successfully!"}

    async def history(self, memory_id: str) -> list[Result]:
        with suppress(NotFoundError):
            if found := await self._shelf.find(memory_id):
                return items.history(await self._memory.history(found.id, user_id=found.user_id))
        return []

    async def reset(self) -> None:
        """Destroys what this API wrote or `adopt` took from Mem0. Whatever else is there stays."""
        await self._shelf.clear({}, items.came_through_mem0)

    def _ignore_given(self, **given: object) -> None:
        self._ignore(name for name, value in given.items() if value)

    def _ignore(self, names: Iterable[str], key: str = "detail_mem0_ignored") -> None:
        if new := sorted(set(names) - self._warned):
            self._warned.update(new)
            warn_ignored(key, new)


class Memory(Blocking):
    """Takes the arguments of `AsyncMemory`. Safe in any thread, and inside a running loop."""

    def __init__(self, config: object = None, *, memory: Where = None) -> None:
        self.config = config
        target = AsyncMemory(config, memory=memory)
        super().__init__(target, target._link.portal)

    @classmethod
    def from_config(cls, config_dict: Mapping[str, Any], *, memory: Where = None) -> Self:
        return cls(config_dict, memory=memory)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._target.close()

    add = blocking(AsyncMemory.add)
    get = blocking(AsyncMemory.get)
    get_all = blocking(AsyncMemory.get_all)
    search = blocking(AsyncMemory.search)
    update = blocking(AsyncMemory.update)
    delete = blocking(AsyncMemory.delete)
    delete_all = blocking(AsyncMemory.delete_all)
    history = blocking(AsyncMemory.history)
    reset = blocking(AsyncMemory.reset)
