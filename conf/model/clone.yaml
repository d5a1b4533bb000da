# A clone that varies its actions as the log does. A log of under 100,000 steps gets fewer updates.
steps: ${budget.clone.steps}
hidden: ${budget.clone.hidden}
batch_size: ${budget.world.batch_size}
validate_every: ${budget.world.validate_every}
lr: 5.0e-3
