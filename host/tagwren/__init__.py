"""Text taggers for small ARM boards."""

__version__ = "0.1.0"
