"""Compiling C, and calling the host's build of it."""
