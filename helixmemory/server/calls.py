"""Each call of the SDK that the server offers, and what a token needs in order to make it.

Nothing is served until it is listed here. Arguments and results follow from the SDK's signatures.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal


@dataclass(frozen=True)
class Terms:
    writes: bool
    #: `user` is any token but an agent's. An administrator's token counts as a `service`'s too.
    holder: Literal["anyone", "user", "service", "admin"] = "anyone"
    #: Arguments that a client may not give, such as the server's paths.
    withheld: tuple[str, ...] = ()
    #: What only an administrator sees of the result, as it may name paths and hosts.
    confidential: Mapping[str, Any] | None = None


READ, WRITE = Terms(writes=False), Terms(writes=True)
USER_READ, USER_WRITE = replace(READ, holder="user"), replace(WRITE, holder="user")
ADMIN_READ, ADMIN_WRITE = replace(READ, holder="admin"), replace(WRITE, holder="admin")
_DETAILS = {"__all__": {"detail"}}

CALLS: dict[str, Terms] = {
    "search": replace(READ, confidential={"backends": _DETAILS}),
    "recall": READ,
    "add": WRITE,
    "add_many": WRITE,
    "get": READ,
    "list": READ,
    "history": READ,
    "update": WRITE,
    "delete": WRITE,
    "wake": READ,
    "flush": READ,
    "erase": replace(USER_WRITE, confidential=_DETAILS),
    "consolidate": replace(
        USER_WRITE, confidential={"engines": _DETAILS, "enrichment": {"problems"}}
    ),
    "health": ADMIN_READ,
    "lifecycle.standing": READ,
    "lifecycle.overview": READ,
    "lifecycle.timeline": READ,
    "lifecycle.related": READ,
    "lifecycle.events": READ,
    "lifecycle.pin": WRITE,
    "lifecycle.resolve": WRITE,
    "lifecycle.revive": WRITE,
    "lifecycle.feedback": WRITE,
    "lifecycle.supersede": WRITE,
    "lifecycle.invalidate": WRITE,
    "lifecycle.undo": WRITE,
    "lifecycle.prune": USER_WRITE,
    "users.list": replace(READ, holder="service"),
    "users.get": USER_READ,
    "users.update": USER_WRITE,
    "engines.findings": replace(READ, confidential={"deliveries": _DETAILS}),
    "engines.problems": ADMIN_READ,
    "engines.retry": ADMIN_WRITE,
    "engines.detach": ADMIN_WRITE,
    "engines.sync": ADMIN_WRITE,
    "context.ask": READ,
    "context.reset": READ,
    "blocks.set": WRITE,
    "blocks.get": READ,
    "blocks.list": READ,
    "blocks.delete": WRITE,
    "blocks.mirror": replace(ADMIN_WRITE, withheld=("folder",)),
    "people.set": WRITE,
    "people.get": READ,
    "people.list": READ,
    "people.delete": WRITE,
    "dates.add": WRITE,
    "dates.list": READ,
    "dates.delete": WRITE,
    "letters.write": WRITE,
    "letters.list": READ,
    "letters.read": WRITE,  # it marks them
    "letters.delete": WRITE,
    "sticky.set": WRITE,
    "sticky.get": READ,
    "diary.write": WRITE,
    "diary.observe": WRITE,
    "diary.list": READ,
    "tide.roll": replace(WRITE, confidential={"problems": True}),
    "tide.get": READ,
    "wiki.list": READ,
    "wiki.get": READ,
    "wiki.markdown": READ,
    "transfer.stream": USER_READ,
    "transfer.import_": replace(USER_WRITE, withheld=("source", "confine", "spaces")),
    "transfer.backup": replace(ADMIN_WRITE, withheld=("folder", "remote")),
    "transfer.backups": ADMIN_READ,
    "transfer.restore": ADMIN_WRITE,
}
