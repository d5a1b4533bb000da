name: bcq
steps: ${budget.continuous.steps}

# Static: trials that differ here train in separate packs.
hidden: ${budget.continuous.hidden}
critic_hidden: ${algo.hidden}
batch_size: ${budget.bcq.batch_size}
vae_hidden: ${algo.hidden}
target_samples: ${budget.bcq.target_samples}
candidates: ${budget.bcq.candidates}

# Per member: these can vary within a pack.
actor_lr: ${budget.continuous.lr}
critic_lr: ${budget.continuous.lr}
discount: ${env.discount}
target_rate: ${budget.continuous.target_rate}
vae_lr: 1.0e-3
kl_weight: 0.5
perturbation: 0.05  # Phi in the paper
