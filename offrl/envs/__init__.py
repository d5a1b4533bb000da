"""Tasks, batches of simulators, and rollouts in them."""
