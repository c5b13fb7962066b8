"""Ranking unlabelled sentences by uncertainty and labelling cost."""
