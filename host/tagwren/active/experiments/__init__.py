"""Simulated labelling, and sweeps over labelling time."""
