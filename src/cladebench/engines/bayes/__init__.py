"""Bayesian analysis under the Mk model (Lewis 2001): likelihood, sampler and diagnostics."""
