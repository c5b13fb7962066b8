"""Spans over a text's characters: checking them, and turning them into labels for its tokens."""
