"""What a tool is made of. Its text is for models, so it is not translated."""

import json
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Annotated, Any, ClassVar, TypedDict

from pydantic import BaseModel, ConfigDict, Field

from helixmemory.client import HelixMemory
from helixmemory.errors import InvalidInputError, NotFoundError
from helixmemory.types import checks
from helixmemory.types.inputs import Unset
from helixmemory.types.memory import Memory

Id = Annotated[checks.Name, Field(description="A memory's id, exactly as a tool gave it")]


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    input_schema: dict[str, Any]
    output_schema: dict[str, Any]
    read_only: bool
    destructive: bool


class Who(TypedDict):
    user_id: str | Unset
    agent_id: str | Unset | None
    project: str | Unset | None


@dataclass(frozen=True)
class Seat:
    """Where the agent works, and for whom. The host decides this, and no argument changes it."""

    memory: HelixMemory
    who: Who
    session_id: str | None
    path: str | None
    spaces: Sequence[str] | None
    read_only: bool

    @property
    def everywhere(self) -> Who:
        return {**self.who, "project": None}

    async def find(self, id: str) -> Memory:
        if (found := await self.memory.get(id, **self.who)) is None:
            raise NotFoundError(f"No memory has the id {id}")
        return found


class Refusal(InvalidInputError):
    """Tells the model what to do instead."""


class Result(BaseModel):
    """A field that has its default is left out."""


class Call(BaseModel):
    """One tool: the docstring describes it, and the fields are its arguments."""

    model_config = ConfigDict(extra="forbid", defer_build=True)

    tool: ClassVar[str]
    returns: ClassVar[type[Result]]
    read_only: ClassVar[bool] = False
    destructive: ClassVar[bool] = False

    @abstractmethod
    async def run(self, seat: Seat) -> Result: ...

    def given(self, *but: str) -> dict[str, Any]:
        return self.model_dump(exclude_unset=True, exclude=set(but))


def describe(call: type[Call], name: str) -> Tool:
    description = " ".join((call.__doc__ or "").split())
    takes, gives = (json.loads(_plain_schema(model)) for model in (call, call.returns))
    return Tool(name, description, takes, gives, call.read_only, call.destructive)


def lists_of(call: type[Call]) -> set[str]:
    """The names of the arguments that are lists."""
    fields = json.loads(_plain_schema(call))["properties"]
    return {name for name, field in fields.items() if field.get("type") == "array"}


@cache  # as text, because hosts alter the schemas that they are given
def _plain_schema(model: type[BaseModel]) -> str:
    """Without references, unions and titles, which cost tokens and which some models refuse."""
    schema = model.model_json_schema()
    schema.pop("description", None)
    return json.dumps(_simplified(schema, schema.get("$defs", {})))


def _simplified(schema: dict[str, Any], definitions: dict[str, Any]) -> dict[str, Any]:
    own = {word: value for word, value in schema.items() if word not in ("title", "$defs")}
    if reference := own.pop("$ref", None):
        target = dict(definitions[reference.rpartition("/")[2]])
        target.pop("description", None)
        return _simplified(target | own, definitions)
    if choices := own.pop("anyOf", None):  # always "this or null"
        return _simplified(choices[0] | own, definitions)
    if not own.get("default"):
        own.pop("default", None)
    if "items" in own:
        own["items"] = _simplified(own["items"], definitions)
    if "properties" in own:
        fields = own["properties"].items()
        own["properties"] = {name: _simplified(field, definitions) for name, field in fields}
    return own
