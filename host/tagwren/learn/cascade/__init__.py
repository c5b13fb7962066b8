"""The parts of the `cascade` learner."""
