"""Power profiles, and the energy of a period."""
