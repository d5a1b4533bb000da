"""Making datasets: online learners, and rollouts of what they learned."""
