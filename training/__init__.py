"""Rebuilds the models that ship in the package, from the examples beside them."""
