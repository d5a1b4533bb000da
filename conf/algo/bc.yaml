name: bc
steps: ${algo.by_budget.${budget.name}.steps}

# Static: trials that differ here train in separate packs.
hidden: ${budget.continuous.hidden}
batch_size: ${budget.continuous.batch_size}
validate_every: ${algo.by_budget.${budget.name}.validate_every}

# Per member: these can vary within a pack.
lr: 1.0e-3

by_budget:
  laptop: {steps: 12000, validate_every: 250}
  paper: {steps: 100000, validate_every: 1000}
  smoke: {steps: 40, validate_every: 8}
