"""Choosing which sentences are worth labelling, and labelling them."""
