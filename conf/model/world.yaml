# A world model. A log of under 100,000 steps gets fewer updates.
steps: ${budget.world.steps}
hidden: ${budget.world.hidden}
batch_size: ${budget.world.batch_size}
validate_every: ${budget.world.validate_every}
lr: 5.0e-3
