# The final online policy, with a uniform action on a share of the steps.
name: noisy
epsilon: 0.2
