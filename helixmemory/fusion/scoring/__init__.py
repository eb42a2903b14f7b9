"""The second stage of ranking: one scorer for every candidate, whoever nominated it."""

from helixmemory.fusion.scoring.scorer import Nominee, Passage, Reread, Scores, score

__all__ = ["Nominee", "Passage", "Reread", "Scores", "score"]
