name: awac
target: examples.awac:AWAC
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
temperature: 1.0  # lambda in the paper
