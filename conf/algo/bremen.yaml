defaults: [/model/dynamics@dynamics, _self_]
name: bremen
steps: ${algo.by_budget.${budget.name}.steps}  # of TRPO

# Static: trials that differ here train in separate packs.
critic_hidden: ${budget.continuous.hidden}
batch_size: ${algo.by_budget.${budget.name}.batch_size}  # model transitions a step
horizon: ${algo.by_budget.${budget.name}.horizon}
value_steps: ${algo.by_budget.${budget.name}.value_steps}
cloning:  # the first policy
  steps: ${algo.by_budget.${budget.name}.bc_steps}
  hidden: ${budget.continuous.hidden}
  batch_size: ${budget.continuous.batch_size}
  validate_every: ${algo.by_budget.${budget.name}.bc_validate_every}
  lr: 1.0e-3
termination: ${env.termination}

# Per member: these can vary within a pack.
critic_lr: ${budget.continuous.lr}
discount: ${env.discount}
trace_decay: 0.95
max_divergence: 0.01
exploration: sample  # or static, a fixed noise of 0.1
cloning_weight: ${algo.by_form.${form}.cloning_weight}  # of the divergence from the first policy

by_form:
  safe: {cloning_weight: 0.3}
  paper: {cloning_weight: 0}

by_budget:
  laptop: {steps: 60, batch_size: 6400, horizon: 50, value_steps: 25, bc_steps: 12000, bc_validate_every: 250}
  paper: {steps: 6250, batch_size: 50000, horizon: 250, value_steps: 50, bc_steps: 100000, bc_validate_every: 1000}
  smoke: {steps: 2, batch_size: 64, horizon: 4, value_steps: 2, bc_steps: 40, bc_validate_every: 8}
