"""The ways that characters can evolve: one file for each value of the setting `model`."""
