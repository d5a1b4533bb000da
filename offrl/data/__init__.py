"""Datasets, their file, and the measures of their quality and coverage."""
