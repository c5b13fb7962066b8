"""The .twm model file: writing it, opening it and tagging with it."""
