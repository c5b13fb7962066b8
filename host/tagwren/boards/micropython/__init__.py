"""Boards that run MicroPython, reached through their raw REPL."""
