"""Choosing a model and a clock step for a deadline."""
