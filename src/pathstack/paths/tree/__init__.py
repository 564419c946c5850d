"""Paths of trees: one tree, a distilled tree, and forests."""
