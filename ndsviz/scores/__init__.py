"""Correcting the scores of a model that was trained elsewhere."""
