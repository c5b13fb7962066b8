"""Simulated labelling, and what labelling time buys."""
