name: discrete_crr
steps: ${budget.discrete.steps}

# Static: trials that differ here train in separate packs.
hidden: ${budget.discrete.hidden}
batch_size: 128
loss: ${dataset.loss}
target_period: 100
samples: 4  # actions drawn for the baseline
act: ${dataset.acting}  # sample or argmax

# Per member: these can vary within a pack.
lr: ${budget.discrete.lr}
discount: ${env.discount}
baseline: mean  # or max
