"""The tools for people, dates, letters and the sticky note. Each signs as the agent."""

from pydantic import Field

from helixmemory.integrations.tools.definition import Call, Seat
from helixmemory.integrations.tools.results import Card, Done, Status
from helixmemory.types import checks


class NotePerson(Call):
    """Makes or changes the card of someone in the user's life, which then comes up whenever they
    are named. Each field that you pass is replaced; what the user wrote cannot be."""

    tool = "note_person"
    returns = Card

    name: checks.Name
    aliases: list[str] | None = Field(None, description="Nicknames and other spellings")
    who: str | None = Field(None, description="Who they are to the user")
    remember: str | None = Field(None, description="What to keep in mind about them")
    impression: str | None = Field(None, description="Your own view")

    async def run(self, seat: Seat) -> Card:
        known = await seat.memory.people.get(self.name, **seat.who)
        who = seat.who if known and known.project else seat.everywhere
        return Card.of(await seat.memory.people.set(**self.given(), source="agent", **who))


class NoteDate(Call):
    """Keeps a day in mind, such as an exam, a flight or a birthday. It comes up by itself from two
    weeks before, in every project."""

    tool = "note_date"
    returns = Done

    what: checks.Name
    on: str = Field(description="An ISO date or time, in the user's time zone")
    yearly: bool = False

    async def run(self, seat: Seat) -> Done:
        kept = await seat.memory.dates.add(
            self.what, self.on, yearly=self.yearly, source="agent", **seat.everywhere
        )
        # Models are often wrong about today's date, and the distance shows it.
        distance = f"{kept.next_on} is {kept.days_left} days from now"
        return Done(status="kept", id=kept.id, detail=distance)


class WriteLetter(Call):
    """Leaves a letter that the next conversation gets word for word on waking: where things
    stand, and what to do next."""

    tool = "write_letter"
    returns = Done

    content: checks.Content
    title: checks.Name | None = None

    async def run(self, seat: Seat) -> Done:
        letter = await seat.memory.letters.write(
            self.content, title=self.title, session_id=seat.session_id, source="agent", **seat.who
        )
        return Done(id=letter.id, status="written")


class StickyNote(Call):
    """Leaves yourself a short note that the next recall gives back, once. It replaces the note
    that was waiting."""

    tool = "sticky_note"
    returns = Status

    content: str = Field(description="An empty one removes the note")

    async def run(self, seat: Seat) -> Status:
        note = await seat.memory.sticky.set(
            self.content, session_id=seat.session_id, source="agent", **seat.who
        )
        return Status(status="stuck" if note else "removed")
