name: crr
steps: ${budget.continuous.steps}

# Static: trials that differ here train in separate packs.
hidden: ${budget.continuous.hidden}
critic_hidden: ${algo.hidden}
batch_size: ${algo.by_budget.${budget.name}.batch_size}
target_period: ${algo.by_budget.${budget.name}.target_period}
atoms: 21
samples: 4  # actions drawn for the baseline
scaling: ${algo.by_form.${form}.scaling}  # unitless, or paper, where the advantages keep the units of the rewards
fading_steps: ${algo.by_form.${form}.fading_steps}  # over which the policy's learning rate falls to 0

# Per member: these can vary within a pack.
actor_lr: ${budget.continuous.slow_lr}
critic_lr: ${budget.continuous.slow_lr}
discount: ${env.discount}
baseline: mean  # or max
weight: exp  # or binary

by_form:
  safe: {scaling: unitless, fading_steps: "${steps}"}
  paper: {scaling: paper, fading_steps: null}

by_budget:
  laptop: {batch_size: 128, target_period: 50}
  paper: {batch_size: 1024, target_period: 100}
  smoke: {batch_size: 32, target_period: 8}
