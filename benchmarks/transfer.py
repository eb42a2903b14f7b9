"""An export comes back identical through import, in memory that does not grow with the file.

Run it with `python -m benchmarks.transfer`. There is no model, whose share is the same as in `add`.
Each import and export is the real command, in a process of its own.
"""

import os
import random
import subprocess
import sys
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from itertools import islice, zip_longest
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import click

from benchmarks.report import Row, at_most, print_table
from helixmemory import NewMemory, SyncHelixMemory

_WORDS = ("tea", "oboe", "Ghent", "standup", "locker", "invoice", "Zürich", "成都", "train")
_USERS = ("ana", "ben", "小满")
_TERMS = 5000  # the same at both sizes, since the caches of terms grow until they hold 50,000
_BATCH = 1000
_MOST_GROWTH = 1.1


class Cost(NamedTuple):
    seconds: float  # of CPU
    megabytes: float  # at the peak


@click.command(help=__doc__)
@click.option("--size", default=100_000, help="It is compared with a tenth of it.")
def main(size: int) -> None:
    with TemporaryDirectory() as scratch:
        # A child starts with its parent's peak, so the stores are built in another process.
        files = [Path(scratch, f"{count}.jsonl") for count in (size // 10, size)]
        build = "import sys; from benchmarks.transfer import build; build(*sys.argv[1:])"
        _cost([sys.executable, "-c", build, *map(str, files)])
        small, large = rows = list(map(_round_trip, files))
    print_table("Export and import, without a model", rows)
    growth = max(float(str(large[c])) / float(str(small[c])) for c in ("Import MB", "Export MB"))
    click.echo(f"\nPeak memory grew {growth:.2f} times ({at_most(growth, _MOST_GROWTH)})")
    sys.exit(growth > _MOST_GROWTH or not all(row["Identical"] == "yes" for row in rows))


def build(*files: str) -> None:
    """Exports one growing store to each file, when it holds the number in the file's name."""
    new, held = _memories(), 0
    source = Path(files[0]).with_name("source")
    with SyncHelixMemory(source, embedder="none", judge="none") as memory:
        for file in files:
            while (count := min(_BATCH, int(Path(file).stem) - held)) > 0:
                batch = memory.add_many(islice(new, count))
                held += count
                for each in batch[::200]:
                    memory.update(each.id, content=f"{each.content}!", user_id=each.user_id)
                    memory.lifecycle.feedback(each.id, helpful=True, user_id=each.user_id)
            memory.transfer.export(file, everyone=True)


def _memories() -> Iterator[NewMemory]:
    """Turns, with a keyed fact now and then that supersedes an earlier one."""
    chance, start = random.Random(0), datetime(2020, 1, 1, tzinfo=UTC)
    for number in range(sys.maxsize):
        is_fact = number % 50 == 0
        yield NewMemory(
            content=" ".join(
                [*chance.choices(_WORDS, k=chance.randint(5, 30)), str(number % _TERMS)]
            ),
            user_id=chance.choice(_USERS),
            occurred_at=start + timedelta(minutes=number),
            key=chance.choice(_WORDS) if is_fact else None,
            kind="fact" if is_fact else "episode",
            speaker=None if is_fact else "user",
            session_id=f"session {number // 40}",
            tags=chance.sample(_WORDS, 2),
            metadata={"number": number},
        )


def _round_trip(file: Path) -> Row:
    again = file.with_suffix(".again")
    command = [sys.executable, "-m", "helixmemory", "--home", str(file.with_suffix(""))]
    importing = _cost([*command, "import", str(file)])
    exporting = _cost([*command, "export", str(again)])
    return {
        "Memories": int(file.stem),
        "File MB": file.stat().st_size / 1e6,
        "Import CPU s": importing.seconds,
        "Import MB": importing.megabytes,
        "Export CPU s": exporting.seconds,
        "Export MB": exporting.megabytes,
        "Identical": "yes" if _are_identical(file, again) else "NO",
    }


def _are_identical(one: Path, other: Path) -> bool:
    """Byte for byte, but for the header, which holds the time."""
    with one.open("rb") as first, other.open("rb") as second:
        return all(a == b for a, b in islice(zip_longest(first, second), 1, None))


def _cost(command: list[str]) -> Cost:
    environment = os.environ | {"HELIXMEMORY_EMBEDDER": "none"}
    process = subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    unit = 1 if sys.platform == "darwin" else 1024
    return Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss * unit / 1e6)


if __name__ == "__main__":
    main()
