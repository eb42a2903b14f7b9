"""The calls on blocks. Each brings the configured workspace into step."""

from pathlib import Path
from typing import TYPE_CHECKING

from helixmemory.context.keeping import block, shelf, workspace
from helixmemory.errors import ConflictError, InvalidInputError, NotFoundError
from helixmemory.i18n import Message
from helixmemory.types.keepsakes import Block, BlockRequest, Mirrored
from helixmemory.types.scope import Scope

if TYPE_CHECKING:
    from helixmemory.runtime.runtime import Runtime


def set(store: "Runtime", scope: Scope, asked: BlockRequest) -> Block:
    with shelf.turn(store, scope):
        _yield_to_edits(workspace.keep_in_step(store, scope, asked.name))
        written = block.write(store, scope, asked)
        _yield_to_edits(workspace.keep_in_step(store, scope, asked.name))
    return block.shown(store, written)


def _yield_to_edits(files: list[Mirrored]) -> None:
    for file in files:
        if file.outcome in ("read", "conflict"):
            raise ConflictError(Message("error_file_edited", path=file.path))


def get(store: "Runtime", scope: Scope, name: str) -> Block | None:
    workspace.keep_in_step(store, scope, name)
    found = block.nearest(store, scope).get(name)
    return block.shown(store, found) if found else None


def listed(store: "Runtime", scope: Scope) -> list[Block]:
    workspace.keep_in_step(store, scope)
    blocks = [block.shown(store, each) for each in shelf.kept(store).blocks(scope)]
    return sorted(blocks, key=lambda each: each.name)


def delete(store: "Runtime", scope: Scope, name: str) -> None:
    with shelf.turn(store, scope):
        if (found := block.nearest(store, scope).get(name)) is None:
            raise NotFoundError(Message("error_no_block", name=name))
        shelf.destroy(store, scope, [found])
        workspace.keep_in_step(store, scope, name)


def mirror(store: "Runtime", scope: Scope, folder: str | None) -> list[Mirrored]:
    if folder is not None:
        return workspace.mirror(store, scope, Path(folder))
    if (configured := workspace.configured(store, scope)) is None:
        raise InvalidInputError(Message("error_no_workspace"))
    return workspace.mirror(store, *configured)
