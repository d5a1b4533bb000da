name: td3_bc
steps: ${budget.continuous.steps}

# Static: trials that differ here train in separate packs.
hidden: ${budget.continuous.hidden}
critic_hidden: ${algo.hidden}
batch_size: ${budget.continuous.batch_size}
scaling: ${algo.by_form.${form}.scaling}  # unitless, or paper, which weighs the values by their size

# Per member: these can vary within a pack.
actor_lr: ${budget.continuous.lr}
critic_lr: ${budget.continuous.lr}
discount: ${env.discount}
target_rate: ${budget.continuous.target_rate}
value_weight: 2.5  # alpha in the paper
target_noise: 0.2
noise_limit: 0.5

by_form:
  safe: {scaling: unitless}
  paper: {scaling: paper}
