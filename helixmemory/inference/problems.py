"""One wording for everything that can be wrong with a model."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from helixmemory.errors import HelixMemoryError, ModelUnavailableError
from helixmemory.i18n import Message


class ModelProblem(Exception):
    """Raised where the cause is known; `blaming` adds the model's name."""

    def __init__(self, key: str, /, **values: object) -> None:
        self.message = Message(key, **values)
        super().__init__(self.message)


@contextmanager
def blaming(model: str) -> Iterator[None]:
    try:
        yield
    except (ModelProblem, OSError) as problem:
        cause = problem.message if isinstance(problem, ModelProblem) else str(problem)
        message = Message("error_model_unusable", model=model, problem=cause)
        raise ModelUnavailableError(message) from problem


@contextmanager
def reading(file: Path) -> Iterator[None]:
    """Broad, because the native parsers raise bare `Exception`."""
    try:
        yield
    except (ModelProblem, HelixMemoryError):
        raise
    except Exception as error:
        raise ModelProblem(
            "problem_model_unreadable", file=file, cause=first_line(error)
        ) from error


def first_line(error: BaseException) -> str:
    return str(error).strip().partition("\n")[0][:300] or type(error).__name__
