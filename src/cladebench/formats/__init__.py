"""Text to core types and back."""
