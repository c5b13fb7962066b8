"""A run: what it asks for, and the harness that takes it point by point."""
