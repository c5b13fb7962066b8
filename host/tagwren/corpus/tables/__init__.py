"""Rows and columns of tokens, into which every labelled format is parsed."""
