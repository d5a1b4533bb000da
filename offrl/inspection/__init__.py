"""What a log holds, and what it is good for."""
