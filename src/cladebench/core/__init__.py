"""The types and tools that every other room shares. Imports nothing else of ours."""
