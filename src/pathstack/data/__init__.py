"""From the user's table to arrays and folds. Nothing here knows a model."""
