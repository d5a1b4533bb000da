name: cql
steps: ${algo.by_budget.${budget.name}.steps}

# Static: trials that differ here train in separate packs.
hidden: ${budget.continuous.hidden}
critic_hidden: ${algo.hidden}
batch_size: ${budget.continuous.batch_size}
samples: ${algo.by_budget.${budget.name}.samples}  # from each of the three sources
fading_steps: ${algo.by_form.${form}.fading_steps}  # over which the policy's learning rate falls to 0

# Per member: these can vary within a pack.
actor_lr: ${budget.continuous.slow_lr}
critic_lr: ${budget.continuous.lr}
discount: ${env.discount}
target_rate: ${budget.continuous.target_rate}
variant: h  # or rho
penalty_weight: 5  # alpha in the paper
threshold: -1  # tau in the paper; -1 keeps the penalty fixed. One out of reach turns CQL into BC
# In these the actor imitates the data. By default they follow `steps`.
cloning_steps: ${offrl.in_proportion:${algo.by_budget.${budget.name}.cloning_steps},${algo.steps},${steps}}
entropy_backup: true

by_form:
  safe: {fading_steps: "${steps}"}
  paper: {fading_steps: null}

by_budget:
  laptop: {steps: 12000, cloning_steps: 1500, samples: 3}
  paper: {steps: 300000, cloning_steps: 40000, samples: 10}
  smoke: {steps: 40, cloning_steps: 8, samples: 2}
