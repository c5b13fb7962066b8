"""Power profiles, and planning a model and a clock against a deadline."""
