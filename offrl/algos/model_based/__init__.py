"""Algorithms that learn in rollouts of a dynamics ensemble."""
