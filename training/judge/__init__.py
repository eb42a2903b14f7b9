"""Trains the judge: `python -m training.judge`."""
