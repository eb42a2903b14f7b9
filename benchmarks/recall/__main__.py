"""Runs the benchmarks of `recall` and `ask`, and prints their tables."""

from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import anyio
import click

from benchmarks.datasets import read_locomo
from benchmarks.recall import quality, spending
from benchmarks.recall.padded import SIZES
from benchmarks.recall.real_chat import RealChat

PARTS = ("gate", "time", "madial", "tokens")


@click.command(help=__doc__)
@click.option("--locomo", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--madial", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--only", multiple=True, type=click.Choice(PARTS), help="May be repeated.")
@click.option(
    "--largest", type=click.IntRange(SIZES[0]), default=SIZES[-1], help="Skip larger stores."
)
@click.option("--cache", type=click.Path(path_type=Path), help="Keep the stores here.")
def main(
    locomo: Path | None, madial: Path | None, only: Sequence[str], largest: int, cache: Path | None
) -> None:
    sizes = [size for size in SIZES if size <= largest]
    with TemporaryDirectory() as scratch:
        cache = cache or Path(scratch)
        for part in only or PARTS:
            if part == "gate":
                chat = RealChat.read(locomo, madial) if locomo and madial else None
                anyio.run(quality.gate, cache, sizes, chat)
                if not chat:
                    click.echo("\nStores of real chat were skipped: pass both data sets.")
            elif part == "time":
                anyio.run(spending.time, cache, sizes)
            elif part == "madial" and madial:
                anyio.run(quality.madial, cache, madial)
            elif part == "tokens" and locomo:
                anyio.run(spending.tokens, cache, read_locomo(locomo))
            else:
                click.echo(f"\n{part} was skipped: pass its data set.")


if __name__ == "__main__":
    main()
