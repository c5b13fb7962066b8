"""A labelling project: its file, its answers, and its rounds of selection."""
