"""Solvers for the members' weights. They depend on arrays and losses only."""
