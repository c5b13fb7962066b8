"""Reading, writing and fetching labelled text."""
