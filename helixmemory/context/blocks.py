"""`memory.blocks`."""

import builtins
import os

from helixmemory.blocking import Blocking, blocking
from helixmemory.context.keeping import blocks
from helixmemory.runtime.handle import Handle
from helixmemory.types.inputs import UNSET, Scoped, Unset, arguments
from helixmemory.types.keepsakes import (
    Author,
    Block,
    BlockRequest,
    Mirrored,
    MirrorRequest,
    NameRequest,
)


class Blocks:
    """Short named texts that every conversation starts with."""

    def __init__(self, handle: Handle) -> None:
        self._handle = handle

    async def set(
        self,
        name: str,
        content: str,
        *,
        expected_version: int | None = None,
        source: Author | None = None,
        private: bool = False,
        user_id: str | Unset = UNSET,
        agent_id: str | Unset | None = UNSET,
        project: str | Unset | None = UNSET,
    ) -> Block:
        """Replaces the whole text. One over the block's limit is refused.

        Raises `ConflictError` if the block is not at `expected_version`, or if its workspace file
        was edited since the block was last read.
        """
        asked = BlockRequest.of(**arguments(locals()))
        scope = self._handle.scope(asked)
        return await self._handle.write(lambda store: blocks.set(store, scope, asked))

    async def get(
        self,
        name: str,
        *,
        user_id: str | Unset = UNSET,
        agent_id: str | Unset | None = UNSET,
        project: str | Unset | None = UNSET,
    ) -> Block | None:
        asked = NameRequest.of(**arguments(locals()))
        scope = self._handle.scope(asked)
        return await self._handle.call(lambda store: blocks.get(store, scope, asked.name))

    async def list(
        self,
        *,
        user_id: str | Unset = UNSET,
        agent_id: str | Unset | None = UNSET,
        project: str | Unset | None = UNSET,
    ) -> builtins.list[Block]:
        scope = self._handle.scope(Scoped.of(**arguments(locals())))
        return await self._handle.call(lambda store: blocks.listed(store, scope))

    async def delete(
        self,
        name: str,
        *,
        user_id: str | Unset = UNSET,
        agent_id: str | Unset | None = UNSET,
        project: str | Unset | None = UNSET,
    ) -> None:
        """Destroys every version. Raises `NotFoundError`."""
        asked = NameRequest.of(**arguments(locals()))
        scope = self._handle.scope(asked)
        await self._handle.write(lambda store: blocks.delete(store, scope, asked.name))

    async def mirror(
        self,
        folder: str | os.PathLike[str] | None = None,
        *,
        user_id: str | Unset = UNSET,
        agent_id: str | Unset | None = UNSET,
        project: str | Unset | None = UNSET,
    ) -> builtins.list[Mirrored]:
        """Brings blocks and their files into step, by default in the configured workspace.

        A file that a person has edited is never overwritten.
        """
        folder = os.fspath(folder) if isinstance(folder, os.PathLike) else folder
        asked = MirrorRequest.of(**arguments(locals()))
        scope = self._handle.scope(asked)
        return await self._handle.write(lambda store: blocks.mirror(store, scope, asked.folder))


class SyncBlocks(Blocking):
    set = blocking(Blocks.set)
    get = blocking(Blocks.get)
    list = blocking(Blocks.list)
    delete = blocking(Blocks.delete)
    mirror = blocking(Blocks.mirror)
