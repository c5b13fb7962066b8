"""The parts of `make bench`: the peers, training runs, the simulated core and the page."""
