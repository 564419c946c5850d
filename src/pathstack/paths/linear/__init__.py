"""Paths of linear models: subsets, ridge, the lasso and splines."""
