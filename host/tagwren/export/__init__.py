"""A model and the runtime as source files for a user's own firmware."""
