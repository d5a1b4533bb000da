name: bc
steps: ${budget.bc.steps}

# Static: trials that differ here train in separate packs.
hidden: ${budget.continuous.hidden}
batch_size: ${budget.continuous.batch_size}
validate_every: ${budget.bc.validate_every}

# Per member: these can vary within a pack.
lr: 1.0e-3
