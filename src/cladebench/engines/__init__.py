"""The ways to infer a tree. Each is an `Engine`, and `registry` finds the one for a method."""
