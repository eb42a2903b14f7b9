"""Mirrors blocks with files, by comparing each side with what the two last had in common."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from helixmemory.context.keeping import block, shelf
from helixmemory.errors import InvalidInputError, NotFoundError
from helixmemory.i18n import Message
from helixmemory.runtime.handle import DEFAULT_USER
from helixmemory.transfer import workspace_files
from helixmemory.transfer.workspace_files import AREA, Agreed, TextFile, digest, normal
from helixmemory.types.keepsakes import BlockRequest, Mirrored, Outcome
from helixmemory.types.lifecycle import InvalidateRequest
from helixmemory.types.memory import Memory
from helixmemory.types.scope import Scope

if TYPE_CHECKING:
    from helixmemory.runtime.runtime import Runtime

FILES = {"memory": "MEMORY.md", "user": "USER.md", "creative": "CREATIVE.md"}

_Result = tuple[Outcome, Message | str | None]
_EDITED_MEANWHILE: _Result = ("left", Message("detail_file_in_use"))


def configured(store: "Runtime", scope: Scope) -> tuple[Scope, Path] | None:
    """The workspace is one user's: nobody else's blocks reach it, and it reaches nobody else."""
    settings = store.settings
    folder = settings.context.workspace
    if folder is None or scope.user_id != (settings.user_id or DEFAULT_USER):
        return None
    return Scope(scope.user_id, project=settings.project), folder


def keep_in_step(store: "Runtime", scope: Scope, name: str | None = None) -> list[Mirrored]:
    """For the configured workspace, if any. Trouble with a file is reported, and never raised."""
    if (found := configured(store, scope)) is None:
        return []
    owner, folder = found
    names = [each for each in FILES if name in (None, each)]
    return _mirror(store, owner, folder, names, unasked=True)


def mirror(store: "Runtime", scope: Scope, folder: Path) -> list[Mirrored]:
    if "\0" in str(folder) or not folder.expanduser().is_dir():
        raise InvalidInputError(Message("error_no_such_folder", path=folder))
    owner = Scope(scope.user_id, project=scope.project)
    return _mirror(store, owner, folder, list(FILES), unasked=False)


def _mirror(
    store: "Runtime", scope: Scope, folder: Path, names: list[str], *, unasked: bool
) -> list[Mirrored]:
    folder = folder.expanduser().resolve()
    with shelf.turn(store, scope):
        return [_Pair(store, scope, name, folder / FILES[name], unasked).mirror() for name in names]


@dataclass
class _Pair:
    """A block and its file."""

    store: "Runtime"
    scope: Scope
    name: str
    path: Path
    unasked: bool

    def mirror(self) -> Mirrored:
        try:
            outcome, why = self._settle()
        except (InvalidInputError, NotFoundError) as error:
            outcome, why = "refused", error.message
        except OSError as error:
            outcome, why = "refused", error.strerror
        detail = self.store.translator.render(why) if why else None
        return Mirrored(name=self.name, path=str(self.path), outcome=outcome, detail=detail)

    def _settle(self) -> _Result:
        # The block is read last, as it is written first: so no copy can pass for a later edit.
        base, file, held = self._base, TextFile.read(self.path), self._block
        on_disk, stored = file.text, normal(held.content) if held else ""
        if on_disk == stored:
            is_ours = bool(base and base["is_ours"] and base["digest"] == digest(stored))
            return self._agree(stored, "same", is_ours=is_ours)
        if self.unasked and self._outlived_erasure():
            return "left", Message("detail_file_outlived")
        agreed = base["digest"] if base else digest("")
        if file.data is None:
            is_deleted = digest(stored) == agreed and self.unasked
            return (
                ("left", Message("detail_file_deleted"))
                if is_deleted
                else self._write(file, stored)
            )
        if digest(on_disk) == agreed:
            return self._write(file, stored) if stored else self._withdraw(file)
        self._read(on_disk)
        self._agree(on_disk, "read", is_ours=False)
        if digest(stored) == agreed or held is None:
            return "read", None
        return "conflict", Message("detail_file_won", id=held.id)

    def _write(self, file: TextFile, text: str) -> _Result:
        return (
            self._agree(text, "written", is_ours=True) if file.replace(text) else _EDITED_MEANWHILE
        )

    def _withdraw(self, file: TextFile) -> _Result:
        if not (self._base and self._base["is_ours"]):
            return "left", Message("detail_file_not_ours")
        return self._agree("", "removed", is_ours=False) if file.remove() else _EDITED_MEANWHILE

    def _read(self, text: str) -> None:
        held = self._block
        if text:
            version = held.version if held else None
            asked = BlockRequest(
                name=self.name, content=text, source="user", expected_version=version
            )
            block.write(self.store, self.scope, asked)
        elif held:
            self.store.curator.invalidate(self.scope, InvalidateRequest(id=held.id))

    def _agree(self, text: str, outcome: Outcome, *, is_ours: bool) -> _Result:
        same = Agreed(path=str(self.path), digest=digest(text), is_ours=is_ours)
        if (agreed := same if text or outcome == "read" else None) != self._base:
            self.store.ledger.user_state.change(
                self.scope.user_id, AREA, self._key, lambda _: agreed
            )
        return outcome, None

    def _outlived_erasure(self) -> bool:
        ledger, user_id = self.store.ledger, self.scope.user_id
        return not self._base and workspace_files.outlived_erasure(ledger, user_id, self.path)

    @cached_property
    def _block(self) -> Memory | None:
        """Never a private one, nor another project's: anyone may open the folder."""
        named = (
            each for each in shelf.kept(self.store).blocks(self.scope) if each.key == self.name
        )
        return next((each for each in named if shelf.is_at(each, self.scope, private=False)), None)

    @cached_property
    def _base(self) -> Agreed | None:
        base: Agreed | None = self.store.ledger.user_state.get(self.scope.user_id, AREA, self._key)
        return base

    @property
    def _key(self) -> str:
        return digest(str(self.path), self.scope.project)
