"""Writing to a file that belongs to another program."""

import os
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path


def write_file(target: Path, data: bytes, like: Path) -> None:
    """Whole or not at all. It gets the permissions of `like`, or else is its owner's alone."""
    if target.exists() and target.stat().st_nlink > 1:  # replacing it would part it from its twins
        target.write_bytes(data)
        return
    target.parent.mkdir(parents=True, exist_ok=True)
    descriptor, name = tempfile.mkstemp(dir=target.parent, prefix=f".{target.name}.")
    try:
        with os.fdopen(descriptor, "wb") as file:
            file.write(data)
            file.flush()
            os.fsync(descriptor)
        if like.exists():
            _copy_permissions(like, name)
        Path(name).replace(target)
    finally:
        Path(name).unlink(missing_ok=True)


def _copy_permissions(source: Path, name: str) -> None:
    with suppress(AttributeError, PermissionError):  # on Windows, or for another user's file
        os.chown(name, source.stat().st_uid, source.stat().st_gid)
    shutil.copymode(source, name)
