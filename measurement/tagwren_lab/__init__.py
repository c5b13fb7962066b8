"""The lab bench: meters, runs, reports and experiments."""
