"""Opening a file of text: which format it is in, and its sentences one at a time."""
