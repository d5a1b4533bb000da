name: bcq
steps: ${budget.continuous.steps}

# Static: trials that differ here train in separate packs.
hidden: ${budget.continuous.hidden}
critic_hidden: ${algo.hidden}
batch_size: ${algo.by_budget.${budget.name}.batch_size}
vae_hidden: ${algo.hidden}
target_samples: ${algo.by_budget.${budget.name}.target_samples}
candidates: ${algo.by_budget.${budget.name}.candidates}
layer_norm: ${algo.by_form.${form}.layer_norm}  # in the critics
fading_steps: ${algo.by_form.${form}.fading_steps}  # over which the policy's learning rate falls to 0

# Per member: these can vary within a pack.
actor_lr: ${budget.continuous.lr}
critic_lr: ${budget.continuous.lr}
discount: ${env.discount}
target_rate: ${budget.continuous.target_rate}
vae_lr: 1.0e-3
kl_weight: 0.5
perturbation: 0.05  # Phi in the paper

by_form:
  safe: {layer_norm: true, fading_steps: "${steps}"}
  paper: {layer_norm: false, fading_steps: null}

by_budget:
  laptop: {batch_size: 128, target_samples: 4, candidates: 16}
  paper: {batch_size: 100, target_samples: 10, candidates: 100}
  smoke: {batch_size: 32, target_samples: 2, candidates: 6}
