"""The demo, and the two papers' experiments redrawn on open data."""
