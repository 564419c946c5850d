"""Export of fitted models to SQL."""
