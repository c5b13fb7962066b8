"""Tagging on the host, folders of models, and scoring."""
