"""The simulated bench: a meter that speaks SCPI, wired to the simulated board."""
