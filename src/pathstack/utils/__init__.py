"""Parallelism, compilation, validation, progress and atomic writes."""
