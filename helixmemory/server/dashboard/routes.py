"""The three questions that the page has and the SDK does not answer. Any token may ask them."""

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel

from helixmemory.errors import InvalidInputError
from helixmemory.i18n import Message
from helixmemory.ledger.reading import dashboard
from helixmemory.runtime.handle import Handle
from helixmemory.server.access import Caller
from helixmemory.server.dashboard.atlas import atlas
from helixmemory.server.dashboard.finding import FindRequest, find
from helixmemory.server.operations import NOT_CACHED
from helixmemory.types.memory import Frozen
from helixmemory.types.scope import Scope

_MOST_LABELS = 200


class Choices(Frozen):
    tags: list[str]
    agents: list[str]


def questions_router(handle: Handle) -> APIRouter:
    router = APIRouter(prefix="/v1/dashboard", include_in_schema=False)

    @router.post("/find")
    async def listing(request: Request) -> Response:
        scope, asked = _scope(request), await _finding(request)
        return _answer(await find(await handle.runtime(), scope, asked))

    @router.post("/choices")
    async def choices(request: Request) -> Response:
        scope = _scope(request)
        found = await handle.call(
            lambda store: dashboard.labels(store.ledger.database, scope, _MOST_LABELS)
        )
        return _answer(Choices(tags=found.tags, agents=found.agents))

    @router.post("/map")
    async def chart(request: Request) -> Response:
        scope = _scope(request)
        return _answer(await handle.call(lambda store: atlas(store, scope)))

    return router


def _scope(request: Request) -> Scope:
    """The token alone decides whose memories these are."""
    caller: Caller = request.state.caller
    return Scope(caller.user(), caller.agent_id)


async def _finding(request: Request) -> FindRequest:
    defaults = {"limit": 50, "offset": 0, "order": "date", "descending": True, "forms": [None]}
    try:
        given = defaults | await request.json()
    except (ValueError, TypeError, RecursionError) as error:
        problem = type(error).__name__
        raise InvalidInputError(Message("error_body_not_an_object", problem=problem)) from None
    return FindRequest(**given)


def _answer(result: BaseModel) -> Response:
    return Response(result.model_dump_json(), headers=NOT_CACHED, media_type="application/json")
