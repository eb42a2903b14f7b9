"""`HelixMemory.recall`."""

from functools import partial
from typing import TYPE_CHECKING

from helixmemory.concurrency import in_thread
from helixmemory.language.pleasantries import is_pleasantry
from helixmemory.language.sentences import sentences
from helixmemory.runtime.handle import Handle
from helixmemory.types.checks import MAX_QUERY
from helixmemory.types.context import Context, RecallRequest
from helixmemory.types.inputs import Question
from helixmemory.types.memory import Form
from helixmemory.types.results import LOCAL
from helixmemory.types.scope import Scope

if TYPE_CHECKING:
    from helixmemory.fusion.reader import Ranking
    from helixmemory.runtime.runtime import Runtime

# The others head a recall by rules of their own, or wait until they are asked for.
_FORMS = [None, Form.DIARY, Form.WIKI]
_USUAL_ITEM_TOKENS = 80
_FEWEST_CANDIDATES = 10
_MOST_CANDIDATES = 100
_LONG_BYTES = 400
_CLOSING = 400  # characters


async def recall(handle: Handle, asked: RecallRequest) -> Context:
    scope, store = handle.scope(asked), await handle.runtime()
    asked = asked.model_copy(update={"message": _searchable(asked.message)})
    compose = partial(_compose, store, scope, asked)
    if is_pleasantry(asked.message):
        context = await in_thread(compose)
    else:
        if request := _closing_request(asked.message):
            question = _question(asked, request, backends=[LOCAL])
            compose = partial(
                compose, await store.reader.read(scope, question, lambda found: found)
            )
        context = await store.reader.read(scope, _question(asked, asked.message), compose)
    store.usage.note(scope.user_id, context.hits)
    return context


def _searchable(message: str) -> str:
    """A host passes on whatever it was sent, so no message is an error."""
    if len(message) > MAX_QUERY:
        message = message[: MAX_QUERY // 2] + message[-MAX_QUERY // 2 :]
    return message.encode(errors="replace").decode()


def _closing_request(message: str) -> str | None:
    """A long message drowns what it asks at its end, so that is searched for by itself too."""
    if len(message.encode()) <= _LONG_BYTES:
        return None
    closing = [each for each in sentences(message[-_CLOSING:])[1:] if not is_pleasantry(each)]
    questions = [each for each in closing[-2:] if each.endswith(("?", "？"))]
    request = (questions or closing or [""])[-1]
    return request if 0 < len(request.encode()) <= _LONG_BYTES // 2 else None


def _question(asked: RecallRequest, text: str, backends: list[str] | None = None) -> Question:
    limit = min(max(asked.budget // _USUAL_ITEM_TOKENS, _FEWEST_CANDIDATES), _MOST_CANDIDATES)
    passed_on = {"path": asked.path, "spaces": asked.spaces, "timeout": asked.timeout}
    return Question(query=text, limit=limit, forms=_FORMS, backends=backends, **passed_on)


def _compose(store: "Runtime", scope: Scope, asked: RecallRequest, *found: "Ranking") -> Context:
    from helixmemory.context.surfacing.composing import Composer  # heavy, so kept off the loop

    return Composer(store, scope, asked, found).compose()
