"""Some weeks of a store that uses every feature. Its chat model is scripted."""

from datetime import UTC, datetime, timedelta

import time_machine

from helixmemory import HelixMemory, NewMemory
from helixmemory.backends import Original, Receipt
from helixmemory.testing import FakeBackend
from tests.enrichment.scripts import Model, ago, talk

START = datetime(2026, 3, 2, 9, tzinfo=UTC)
ACTIVE_DAYS = 12
END = START + timedelta(days=ACTIVE_DAYS + 1)
SHORT_TIDE = {"messages": 2}
MANUAL = " ".join(f"Step {n} of the kiln manual is to check valve {n}." for n in range(60))


class Notebook(FakeBackend):
    """An engine that derives facts, has a memory of its own to adopt, and refuses chilli."""

    def __init__(self):
        super().__init__("notebook")

    async def open(self, context):
        await super().open(context)
        self.state = context.state

    async def put(self, memories):
        await super().put(memories)
        await self.state.set(memories[0].user_id, {m.id: {"page": m.version} for m in memories})
        return Receipt(facts={m.id: ["Cannot eat mango"] for m in memories if m.id == "allergy"})

    async def originals(self, source):
        yield Original("old-1", "The spare key is under the blue pot", user_id="ana")


async def tell(home, workspace):
    notebook = Notebook()
    notebook.faults.reject = lambda memory: "chilli" in memory.content
    model = Model(facts={"Ana plays the cello": ["cello"]}, topics=["Biscuit"])
    settings = {"user_id": "ana", "llm": model, "tide": SHORT_TIDE, "retry_delay": 0.01}
    routes = {"fact": ["mem0", "notebook"], "relation": ["notebook"]}
    with time_machine.travel(START) as clock:
        async with HelixMemory(
            home, backends=["mem0", notebook], routes=routes, **settings
        ) as memory:
            await _fields_and_scopes(memory)
            await _changes(memory)
            for _ in range(ACTIVE_DAYS):
                clock.shift(timedelta(days=1))
                await memory.search("the kiln", limit=1)
            await _keepsakes(memory, workspace)
            await _conversations(memory)
            await memory.engines.adopt("notebook")
            await _destruction(memory)
            await memory.flush()
            notebook.faults.down = True
            await memory.add("The van is due for a service", id="undelivered", kind="relation")


async def _fields_and_scopes(memory):
    await memory.users.update(time_zone="Europe/Lisbon", names=["Ana", "Nita"])
    await memory.add("Ana is allergic to mango", id="allergy", kind="fact")
    await memory.add(
        "The glaze cracked because the kiln cooled too fast",
        id="every-field",
        key="glaze",
        kind="failure",
        title="Cracked glaze",
        session_id="studio",
        occurred_at="2026-02-27T18:30",
        expires_at="2030-01-01",
        source="tool",
        importance=0.8,
        emotion={"valence": -0.6, "intensity": 0.7},
        pinned=True,
        resolved=False,
        tags=["pottery", "陶艺"],
        paths=["studio/kiln.toml"],
        metadata={"cone": 6, "ramp": [100, 60.5], "by": {"hand": True, "who": None}},
        project="studio",
        agent_id="potter",
    )
    await memory.add_many(
        [
            NewMemory(id="chinese", content="小满下周三要去成都出差", kind="temporal"),
            NewMemory(id="hindi", content="आना को अदरक वाली चाय पसंद है", kind="fact"),
            NewMemory(id="odd", content='=1+1, "quoted"\r\n\x00<b>🙂</b>\u2028end', kind="fact"),
            NewMemory(id="long", content=f"{MANUAL} Last of all, bolt the flue.", kind="relation"),
            NewMemory(id="how-to", content="To wedge clay, fold and press it", kind="procedure"),
            NewMemory(id="guess", content="Ana may prefer mornings", kind="assumption"),
            NewMemory(id="faded", content="A cup slipped", kind="failure", importance=0.1),
            NewMemory(id="expired", content="Parking is free", expires_at=START + timedelta(2)),
            NewMemory(id="parked", content="The stew has too much chilli", kind="fact"),
            NewMemory(id="secret", content="The gift is a loom", agent_id="elf", private=True),
            NewMemory(id="ours", content="We fire on Fridays", user_id="本", shared_with=["guild"]),
        ]
    )
    await memory.add("Smoothies need checking", id="derived", derived_from=["allergy"])


async def _changes(memory):
    await memory.add("The studio opens at eight", id="hours")
    await memory.update("hours", content="The studio opens at nine")
    await memory.add("Ana lives in Porto", id="porto", key="home", occurred_at="2024-01-10")
    await memory.add("Ana lives in Ghent", id="ghent", key="home", occurred_at="2025-06-10")
    await memory.add("Ana likes green tea", id="tea")
    await memory.add("Ana really likes green tea")
    await memory.lifecycle.feedback("tea", helpful=True)
    await memory.lifecycle.feedback("guess", helpful=False)
    await memory.add("The wheel is on loan", id="loan", resolved=False)
    await memory.lifecycle.resolve("loan")
    await memory.lifecycle.invalidate("loan", reason="bought")
    await memory.add("The fair is in the square", id="square")
    await memory.add("Stalls have moved indoors", id="indoors", supersedes=["square"])
    await memory.lifecycle.undo((await memory.lifecycle.events("square"))[0].number)


async def _keepsakes(memory, workspace):
    await memory.blocks.set("user", "Ana is a potter.")
    await memory.blocks.set("user", "Ana is a potter. She likes short answers.", source="agent")
    await memory.blocks.mirror(workspace)
    await memory.people.set("Alberto", aliases=["Al", "老白"], who="Ana's brother")
    await memory.people.set("Al", remember="vegan", impression="dry humour", source="agent")
    await memory.dates.add("Craft fair", END + timedelta(days=1))
    await memory.dates.add("Al's birthday", "1990-08-15", yearly=True)
    await memory.letters.write("The first firing went well.", title="Firing", source="agent")
    await memory.letters.read()
    await memory.letters.write("Ask me about the fair.")
    await memory.diary.write("A long day at the wheel.", title="Tuesday")
    await memory.diary.observe("She hums when the clay is right.", agent_id="potter")


async def _conversations(memory):
    for note in ("is a tabby", "hates the vacuum", "sleeps on the piano"):
        await memory.add(f"Biscuit {note}")
    await talk(memory, "music", "I play the cello", "> Since when?", when=ago(hours=3))
    lines = ["I fly to Lisbon on 14 May.", "Book the hotel early.", "What do I pack?", "Layers."]
    roles = ("user", "assistant")
    await memory.tide.roll(
        "trip", [{"role": roles[n % 2], "content": s} for n, s in enumerate(lines)]
    )
    await memory.consolidate()
    await memory.recall("Is Ana allergic to mango?", session_id="lunch")
    await memory.sticky.set("Mention the umbrella")


async def _destruction(memory):
    await memory.add("The safe's code is Quillon", id="deleted")
    await memory.add("Cem's doctor is Quillon", user_id="cem")
    await memory.flush()
    await memory.delete("deleted")
    await memory.erase("cem")
