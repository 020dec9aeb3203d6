"""Comparing trees: counts of quartets and splits, measures, statistics and conflicts."""
