"""The paths that a model names, which are absolute or start at its working directory."""

from collections.abc import Sequence
from pathlib import PurePath


def absolute(path: str, folder: str | None) -> str:
    return str(PurePath(folder, path)) if folder else path


def portable(path: str, folder: str | None) -> str:
    """Relative where it can be, so that it still holds in a worktree or another clone."""
    if folder and PurePath(folder) in PurePath(path).parents:
        return PurePath(path).relative_to(folder).as_posix()
    return path


def overlaps(path: str, others: Sequence[str], folder: str | None) -> bool:
    """Whether one of the others is that file or folder, is in it, or holds it."""
    return any(_holds(path, other, folder) or _holds(other, path, folder) for other in others)


def _holds(outer: str, inner: str, folder: str | None) -> bool:
    from helixmemory.index import paths  # heavy, and loaded by now: there is a memory to test

    return paths.stored_path_key(outer) in paths.enclosing_paths(absolute(inner, folder))
