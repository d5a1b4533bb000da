"""Sweeps: from a command line to trials, stages and packs, and on to their results."""
