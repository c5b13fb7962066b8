"""Reading, writing, fetching and scoring labelled text."""
