"""Core blocks: keyed memories of kind core, each revised in place."""

from typing import TYPE_CHECKING

from helixmemory.context.keeping import shelf
from helixmemory.errors import ConflictError
from helixmemory.i18n import Message
from helixmemory.types.inputs import Revision
from helixmemory.types.keepsakes import Block, BlockRequest
from helixmemory.types.memory import Kind, Memory, Source
from helixmemory.types.scope import Scope

if TYPE_CHECKING:
    from helixmemory.runtime.runtime import Runtime


class _Rewording(Revision):
    """A block is quoted under whoever wrote its present text."""

    source: Source


def nearest(store: "Runtime", scope: Scope) -> dict[str, Memory]:
    """By name. A project's own block stands in for the general one."""
    blocks = shelf.kept(store).blocks(scope)
    blocks.sort(key=lambda block: shelf.nearness(block, scope))
    return {block.key or "": block for block in blocks}


def write(store: "Runtime", scope: Scope, asked: BlockRequest) -> Memory:
    revision = {"content": asked.content, "source": asked.author(scope)}
    while True:  # until no other write gets in between reading and committing
        named = [block for block in shelf.kept(store).blocks(scope) if block.key == asked.name]
        old = next((b for b in named if shelf.is_at(b, scope, private=asked.private)), None)
        _check_version(asked, old or nearest(store, scope).get(asked.name))
        if old is None:
            return shelf.add(store, scope, asked, key=asked.name, kind=Kind.CORE, **revision)
        if old.content == asked.content:
            return old
        if new := store.writer.revise(old, _Rewording.of(id=old.id, **revision)):
            return new


def shown(store: "Runtime", block: Memory) -> Block:
    name = block.key or ""
    return Block(
        name=name,
        content=block.content,
        limit=store.settings.context.limit_of(name),
        version=block.version,
        updated_at=block.updated_at,
        **shelf.common(block),
    )


def _check_version(asked: BlockRequest, block: Memory | None) -> None:
    actual = block.version if block else 0
    if asked.expected_version not in (None, actual):
        versions = {"expected": asked.expected_version, "actual": actual}
        raise ConflictError(Message("error_version", id=asked.name, **versions))
