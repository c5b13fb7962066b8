"""From a finished run to its table, power profile, plots and page."""
