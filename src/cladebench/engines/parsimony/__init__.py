"""Parsimony: scoring, search, resampling and Bremer support."""
