name: rebrac
steps: ${budget.continuous.steps}

# Static: trials that differ here train in separate packs.
hidden: ${budget.continuous.hidden}
critic_hidden: ${algo.hidden}
batch_size: ${budget.continuous.batch_size}

# Per member: these can vary within a pack.
actor_lr: ${budget.continuous.lr}
critic_lr: ${budget.continuous.lr}
discount: ${env.discount}
target_rate: ${budget.continuous.target_rate}
reach: 1.0  # how far the policy moves from the log, in units of the logged actions' noise
critic_penalty: 0.1  # for a usual departure, in standard deviations of the reward
target_noise: 0.2
noise_limit: 0.5
