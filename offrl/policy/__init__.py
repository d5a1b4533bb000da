"""Trained policies outside a sweep: their files, their answers and their exports."""
