"""What an analysis assumes: a parsimony criterion, or an Mk model."""
