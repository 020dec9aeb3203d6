"""Simulating matrices on known trees."""
