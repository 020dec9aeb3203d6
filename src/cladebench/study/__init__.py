"""What a study asks: its settings, its plan, and the checks made before it starts."""
