# Checkpoints near three quarters of the best return, with a separate test set.
name: high
trajectories: ${budget.trajectories}
epsilon: ${env.level_noise}
