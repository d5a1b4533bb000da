name: plas
steps: ${budget.continuous.steps}

# Static: trials that differ here train in separate packs.
hidden: ${budget.continuous.hidden}
critic_hidden: ${algo.hidden}
batch_size: ${algo.by_budget.${budget.name}.batch_size}
vae:  # trained once for each dataset and seed
  steps: ${budget.continuous.steps}
  hidden: ${algo.hidden}
  batch_size: ${algo.batch_size}
  lr: ${budget.continuous.slow_lr}
  kl_weight: 0.5
fading_steps: ${algo.by_form.${form}.fading_steps}  # over which the policy's learning rate falls to 0

# Per member: these can vary within a pack.
actor_lr: ${budget.continuous.slow_lr}
critic_lr: 1.0e-3
discount: ${env.discount}
target_rate: ${budget.continuous.target_rate}
perturbation: 0.05  # Phi in the paper; 0 turns it off
latent_limit: ${algo.by_form.${form}.latent_limit}  # in standard deviations

by_form:
  safe: {latent_limit: 0.5, fading_steps: "${steps}"}
  paper: {latent_limit: 2.0, fading_steps: null}

by_budget:
  laptop: {batch_size: 128}
  paper: {batch_size: 100}
  smoke: {batch_size: 32}
