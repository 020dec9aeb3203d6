"""The `cladebench` command."""
