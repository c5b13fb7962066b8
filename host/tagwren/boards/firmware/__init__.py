"""Building a board's firmware, and running it in QEMU."""
