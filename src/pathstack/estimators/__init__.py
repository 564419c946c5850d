"""The public estimators, which choose paths and call the stacking loop; `blend`; `assess`."""
