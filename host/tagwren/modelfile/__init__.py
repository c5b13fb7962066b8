"""The linear model, quantising it, and the bytes of a .twm file."""
