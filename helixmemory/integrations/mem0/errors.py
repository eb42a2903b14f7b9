"""The errors that code written for Mem0 catches."""

import sys
import traceback
import warnings
from collections.abc import Iterable
from functools import cache
from itertools import takewhile
from typing import Any

from helixmemory.errors import InvalidInputError
from helixmemory.i18n import Message, Translator


class IgnoredWarning(UserWarning):
    """Part of a Mem0 config, or an argument, has no effect here."""


class ValidationError(InvalidInputError):
    """Also a `mem0.exceptions.ValidationError`, in a program that has imported that."""

    def __init__(self, message: Message | str = "", error_code: str = "") -> None:
        Exception.__init__(self, message)  # the next in line may be Mem0's, which wants more
        self.message = message
        self.error_code = error_code
        self.details: dict[str, Any] = {}
        self.debug_info: dict[str, Any] = {}
        self.suggestion: str | None = None


def warn_ignored(key: str, names: Iterable[str]) -> None:
    """At the caller's line, however many of our own calls lie between."""
    modules = (
        frame.f_globals.get("__package__") for frame, _ in traceback.walk_stack(sys._getframe())
    )
    ours = len(list(takewhile(lambda package: package == __package__, modules)))
    warnings.warn(Translator()(key, names=", ".join(names)), IgnoredWarning, stacklevel=ours + 1)


def validation_error(message: Message, error_code: str) -> ValidationError:
    theirs = getattr(sys.modules.get("mem0.exceptions"), "ValidationError", None)
    return (_also(theirs) if theirs else ValidationError)(message, error_code)


@cache
def _also(theirs: type) -> type[ValidationError]:
    return type("ValidationError", (ValidationError, theirs), {})


def invalid(field: str, problem: str) -> InvalidInputError:
    """A `ValueError`, as in Mem0. `problem` is a catalogue key."""
    return InvalidInputError(Message("error_invalid", field=field, problem=Message(problem)))
