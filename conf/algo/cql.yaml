name: cql
steps: ${budget.cql.steps}

# Static: trials that differ here train in separate packs.
hidden: ${budget.continuous.hidden}
critic_hidden: ${algo.hidden}
batch_size: ${budget.continuous.batch_size}
samples: ${budget.cql.samples}  # from each of the three sources

# Per member: these can vary within a pack.
actor_lr: ${budget.continuous.slow_lr}
critic_lr: ${budget.continuous.lr}
discount: ${env.discount}
target_rate: ${budget.continuous.target_rate}
variant: h  # or rho
penalty_weight: 5  # alpha in the paper
threshold: -1  # tau in the paper; -1 keeps the penalty fixed. One out of reach turns CQL into BC
cloning_steps: ${budget.cql.cloning_steps}  # in which the actor imitates the data
entropy_backup: true
