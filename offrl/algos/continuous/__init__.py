"""Model-free algorithms for real-valued actions."""
