"""Tables and trees as pictures."""
