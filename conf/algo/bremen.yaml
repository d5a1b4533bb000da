name: bremen
steps: ${budget.bremen.steps}  # of TRPO

# Static: trials that differ here train in separate packs.
critic_hidden: ${budget.continuous.hidden}
batch_size: ${budget.bremen.batch_size}  # model transitions a step
horizon: ${budget.bremen.horizon}
value_steps: ${budget.bremen.value_steps}
cloning:  # the first policy
  steps: ${budget.bc.steps}
  hidden: ${budget.continuous.hidden}
  batch_size: ${budget.continuous.batch_size}
  validate_every: ${budget.bc.validate_every}
  lr: 1.0e-3
termination: ${env.termination}
dynamics:  # trained once for each dataset and seed
  steps: ${budget.dynamics.steps}  # at most
  hidden: ${oc.select:budget.${env.family}.model_hidden,${budget.dynamics.hidden}}
  batch_size: ${budget.dynamics.batch_size}
  ensemble: ${budget.dynamics.ensemble}
  elites: ${budget.dynamics.elites}
  validate_every: ${budget.dynamics.validate_every}
  patience: 5
  lr: ${budget.dynamics.lr}
  noise_weighting: ${budget.dynamics.noise_weighting}

# Per member: these can vary within a pack.
critic_lr: ${budget.continuous.lr}
discount: ${env.discount}
trace_decay: 0.95
max_divergence: 0.01
exploration: sample  # or static, a fixed noise of 0.1
