"""What the simulated meters share: SCPI parsing, settings and the converter."""
