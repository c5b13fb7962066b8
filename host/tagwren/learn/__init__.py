"""The learners, and fitting their models to a size."""
