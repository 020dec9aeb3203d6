"""Which characters decide between placements (King 2019)."""
