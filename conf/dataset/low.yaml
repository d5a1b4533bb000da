# Checkpoints near a quarter of the best return, with a separate test set.
name: low
trajectories: ${budget.trajectories}
epsilon: ${env.level_noise}
