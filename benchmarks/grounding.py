"""How often the check on a model's sentences passes LoCoMo's observations, and spoilt copies.

An observation is a model's free retelling of the turns that it cites. Some say more than those
turns do, so no sound check passes them all.
"""

import random
import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import click

from benchmarks.datasets import read_locomo, read_locomo_facts
from benchmarks.report import print_table
from helixmemory.lifecycle.enrichment.grounding import is_supported

_TUNED_ON = 2  # the first conversations, which were read to write the check's word lists
_NAMES = ("Oslo", "Priya", "Toyota", "Kenji", "Harvard", "Lagos")
_TIMES = ("on Tuesday", "in October", "in May", "yesterday", "for the third time", "twice")
_VERBS = re.compile(r"\b(is|was|has(?= been)|will|can)\b(?! not)")
_NEGATIONS = re.compile(r"n't\b| not\b| never\b")
_LONG_WORDS = re.compile(r"\b[a-z]{6,}\b")
_OPPOSITES = {
    "loves": "hates",
    "enjoys": "dislikes",
    "likes": "avoids",
    "values": "rejects",
    "started": "stopped",
    "won": "lost",
    "excited": "reluctant",
    "happy": "unhappy",
}


class Case(NamedTuple):
    sentence: str
    turns: Sequence[str]
    speakers: Sequence[str]

    @property
    def passes(self) -> bool:
        return is_supported(self.sentence, self.turns, self.speakers, [])

    def lacks(self, word: str) -> bool:
        return word.split()[-1].lower() not in " ".join(self.turns).lower()


def cases_of(path: Path) -> Iterator[list[Case]]:
    facts = read_locomo_facts(path)
    for corpus in read_locomo(path):
        turns = {item.id: item.content for item in corpus.items}
        speakers = sorted({item.speaker or "" for item in corpus.items})
        cited = ((fact, [turns[i] for i in ids if i in turns]) for fact, ids in facts[corpus.name])
        yield [Case(fact, texts, speakers) for fact, texts in cited if texts]


def spoilers(cases: Sequence[Case]) -> dict[str, Callable[[Case], str]]:
    """Each gives the sentence unchanged where it does not apply."""
    pick = random.Random(0).choice
    words = [word for case in cases for word in _LONG_WORDS.findall(case.sentence)]

    def adding(form: str, choices: Sequence[str]) -> Callable[[Case], str]:
        def spoil(case: Case) -> str:
            added = form.format(word := pick(choices))
            return case.sentence.rstrip(".") + added if case.lacks(word) else case.sentence

        return spoil

    def swap_word(case: Case) -> str:
        new, own = pick(words), _LONG_WORDS.findall(case.sentence)
        return (
            case.sentence.replace(pick(own), new, 1) if own and case.lacks(new) else case.sentence
        )

    def flip(case: Case) -> str:
        affirmed = _NEGATIONS.sub("", case.sentence, count=1)
        return affirmed if affirmed != case.sentence else _VERBS.sub(r"\1 not", affirmed, count=1)

    return {
        "With an invented name": adding(" with {}.", _NAMES),
        "With an invented number": adding(" for {} of them.", ("3", "17", "four", "250")),
        "With an invented time": adding(" {}.", _TIMES),
        "With a negation added or dropped": flip,
        "With a word turned into its opposite": lambda case: " ".join(
            _OPPOSITES.get(word, word) for word in case.sentence.split(" ")
        ),
        "With one common word swapped": swap_word,
        "Another observation in its place": lambda case: pick(cases).sentence,
    }


def measure(cases: Sequence[Case]) -> dict[str, str]:
    found = {"As written": _share(cases)}
    for name, spoil in spoilers(cases).items():
        spoilt = ((case, spoil(case)) for case in cases)
        found[name] = _share([c._replace(sentence=s) for c, s in spoilt if s != c.sentence])
    return found


def _share(cases: Sequence[Case]) -> str:
    passed = sum(case.passes for case in cases)
    return f"{passed / max(len(cases), 1):.1%} ({passed} of {len(cases)})"


@click.command(help=__doc__)
@click.argument("locomo", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--tuning", is_flag=True, help="The first two conversations, and not the rest.")
def main(locomo: Path, tuning: bool) -> None:
    conversations = list(cases_of(locomo))
    chosen = conversations[:_TUNED_ON] if tuning else conversations[_TUNED_ON:]
    found = measure([case for cases in chosen for case in cases])
    rows = [{"Sentence": name, "Passed": share} for name, share in found.items()]
    print_table("The check on derived sentences", rows)


if __name__ == "__main__":
    main()
