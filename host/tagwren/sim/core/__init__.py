"""An emulated ARM core, and the timing model that counts its cycles."""
