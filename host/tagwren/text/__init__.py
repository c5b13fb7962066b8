"""Tokens, the tokeniser and span labels."""
