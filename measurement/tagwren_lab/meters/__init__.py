"""Drivers for bench multimeters, one file a meter."""
