"""Batches and answers as files, for labelling in another tool."""
