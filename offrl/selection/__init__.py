"""Choosing among policies, from their recorded estimates."""
