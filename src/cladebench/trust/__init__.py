"""How far the trees of a real matrix can be trusted, from simulations like it."""
