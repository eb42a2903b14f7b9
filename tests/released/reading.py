"""Asks a store, through the public calls, for all that it holds. It changes nothing."""

from pydantic_core import to_jsonable_python


async def read(memory):
    return to_jsonable_python(
        {user.id: await _of_user(memory, user) for user in await memory.users.list()}
    )


async def _of_user(memory, user):
    who = {"user_id": user.id}
    held = (await memory.list(include_past=True, limit=1000, **who)).items
    return {
        "user": user,
        "order": [each.id for each in held],
        "memories": {each.id: await _of_memory(memory, each.id, who) for each in held},
        "seen by a stranger": sorted(
            each.id for each in (await memory.list(agent_id="x", project="x", **who)).items
        ),
        "blocks": await memory.blocks.list(**who),
        "people": await memory.people.list(**who),
        "dates": await memory.dates.list(include_past=True, **who),
        "letters": await memory.letters.list(**who),
        "sticky": await memory.sticky.get(**who),
        "diary": await memory.diary.list(include_observations=True, **who),
        "wiki": await memory.wiki.list(**who),
        "digests": (await memory.tide.get("trip", **who)).digests,
    }


async def _of_memory(memory, id, who):
    standing = await memory.lifecycle.standing(id, **who)
    findings = await memory.engines.findings(id, **who)
    events = await memory.lifecycle.events(id, **who)
    # Strength and credibility are computed, and an import numbers events afresh.
    stored = {"idle_days", "reinforcements", "helpful", "unhelpful", "last_used_at"}
    return {
        "versions": await memory.history(id, **who),
        "standing": standing.model_dump(include=stored),
        "facts": findings.facts,
        "events": [event.model_dump(exclude={"number"}) for event in events],
    }


def as_known_to(recorded, found):
    """`found` without the fields of results that were added after `recorded` was written."""
    if isinstance(recorded, dict) and isinstance(found, dict):
        return {
            name: as_known_to(recorded[name], found[name]) for name in recorded if name in found
        }
    if isinstance(recorded, list) and isinstance(found, list) and len(recorded) == len(found):
        return list(map(as_known_to, recorded, found))
    return found
