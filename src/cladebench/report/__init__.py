"""A study's tables as sentences, and everything as one page."""
