name: bve
steps: ${budget.discrete.steps}

# Static: trials that differ here train in separate packs.
hidden: ${budget.discrete.hidden}
batch_size: 128
loss: ${dataset.loss}

# Per member: these can vary within a pack.
lr: ${budget.discrete.lr}
discount: ${env.discount}
