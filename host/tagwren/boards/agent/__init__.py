"""Boards that run the C agent, reached through the serial protocol."""
