# Checkpoints near half of the best return, with a separate test set.
name: medium
trajectories: ${budget.trajectories}
epsilon: ${env.level_noise}
