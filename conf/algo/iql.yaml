name: iql
steps: ${budget.continuous.steps}

# Static: trials that differ here train in separate packs.
hidden: ${budget.continuous.hidden}
critic_hidden: ${algo.hidden}
batch_size: ${budget.continuous.batch_size}
scaling: ${algo.by_form.${form}.scaling}  # unitless, or paper, where the advantages keep the units of the rewards

# Per member: these can vary within a pack.
actor_lr: ${budget.continuous.lr}
critic_lr: ${budget.continuous.lr}
discount: ${env.discount}
target_rate: ${budget.continuous.target_rate}
expectile: 0.7
inverse_temperature: 3.0

by_form:
  safe: {scaling: unitless}
  paper: {scaling: paper}
