"""Wording alone merges a restatement and ends an outdated fact, and touches nothing else."""

from challenges.lab import Lab
from challenges.pairs import Mutant, challenge


async def _kept(lab: Lab, *texts: str) -> list[str]:
    memory = await lab.open()
    for text in texts:
        await memory.add(text, kind="fact")
    return sorted(each.content for each in (await memory.list()).items)


@challenge(
    Mutant("policy/claims/sameness.py", "not _agree_in_tense(one, other) or ", ""),
    Mutant("policy/claims/sameness.py", "if is_mutual or list(", "if True or list("),
)
async def only_a_restatement_is_merged(lab: Lab) -> None:
    distinct = ["Ana owes Bo lunch", "Bo owes Ana lunch", "Cy is a nurse", "Cy was a nurse"]
    kept = await _kept(lab, *distinct, "Cy works as a nurse")
    lab.expect("memories kept", kept, distinct)


@challenge(
    Mutant("policy/claims/replacing.py", " or later.is_additive", ""),
    Mutant("policy/claims/replacing.py", " or not all(map(_is_date, lost))", ""),
)
async def a_change_ends_only_what_it_plainly_replaces(lab: Lab) -> None:
    staying = ["Ana lives in Porto with Bo", "Ana moved to Ghent"]
    staying += ["Cy works at Lidl", "Cy works at Norva now too"]
    lab.expect("current memories", await _kept(lab, "Ana lives in Porto", *staying), staying)
