"""Linear members that need an iterative solver: other losses, and sign constraints."""
