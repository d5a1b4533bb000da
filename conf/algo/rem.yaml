name: rem
steps: ${budget.discrete.steps}

# Static: trials that differ here train in separate packs.
hidden: ${budget.discrete.hidden}
batch_size: 128
loss: ${dataset.loss}
target_period: 100
heads: 200

# Per member: these can vary within a pack.
lr: ${budget.discrete.lr}
discount: ${env.discount}
