"""Fits the classifiers of `helixmemory.language.timeframes`: `python -m training.time`."""
