"""The model file: its container, its specification and its migrations."""
