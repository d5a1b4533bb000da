"""Algorithms for a choice among actions."""
