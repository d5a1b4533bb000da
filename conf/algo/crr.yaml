name: crr
steps: ${budget.continuous.steps}

# Static: trials that differ here train in separate packs.
hidden: ${budget.continuous.hidden}
critic_hidden: ${algo.hidden}
batch_size: ${budget.crr.batch_size}
target_period: ${budget.crr.target_period}
atoms: 21
samples: 4  # actions drawn for the baseline

# Per member: these can vary within a pack.
actor_lr: ${budget.continuous.slow_lr}
critic_lr: ${budget.continuous.slow_lr}
discount: ${env.discount}
baseline: mean  # or max
weight: exp  # or binary
