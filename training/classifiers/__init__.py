"""Fits `helixmemory.language.classifiers`: `python -m training.classifiers`."""
