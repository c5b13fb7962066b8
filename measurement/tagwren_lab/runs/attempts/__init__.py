"""One try at a point or a rest: driving the board and the meter, and checking the wiring."""
