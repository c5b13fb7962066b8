"""Running ARM code under a timing model."""
