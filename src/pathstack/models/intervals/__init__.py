"""Prediction intervals, calibrated on out-of-fold residuals."""
