"""What a paper says of one matrix's trees: apomorphies, ancestral states and placements."""
