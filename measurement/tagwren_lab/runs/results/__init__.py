"""A run's folder, and the figures that are worked out from it."""
