"""Adds what other users have shared to a reader's own ranking."""

from collections.abc import Mapping, Sequence

from helixmemory.backends.local import Surveyed
from helixmemory.fusion.collect import Nomination
from helixmemory.fusion.dedupe import Group
from helixmemory.fusion.rerank import Ranked, rerank
from helixmemory.fusion.scoring import Reread
from helixmemory.fusion.scoring.codes import LoadCodes
from helixmemory.fusion.scoring.standing import OwnerState
from helixmemory.types.results import LOCAL


def with_spaces(
    own: Sequence[Ranked],
    surveys: Mapping[str, Surveyed],
    load_codes: LoadCodes,
    reread: Reread | None,
) -> list[Ranked]:
    """Relevance compares across indexes. A memory that is reached twice is kept once."""
    ranked = list(own)
    rows = {nomination.known.row for entry in own for nomination in entry.group.nominations}
    for space, surveyed in surveys.items():
        survey = surveyed.survey
        # Nothing is merged as a twin here: the same words from two people are two memories.
        groups = [Group([Nomination(known, LOCAL, 0)]) for known in survey.best()]
        judged = rerank(groups, survey, load_codes, OwnerState(), reread)
        shared = [entry for entry in judged if entry.group.known.row not in rows]
        rows.update(entry.group.known.row for entry in shared)
        ranked += [entry._replace(space=space) for entry in shared]
    return sorted(ranked, key=lambda entry: -entry.relevance)
