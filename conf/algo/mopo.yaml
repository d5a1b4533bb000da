name: mopo
steps: ${budget.continuous.steps}

# Static: trials that differ here train in separate packs.
hidden: ${budget.continuous.hidden}
critic_hidden: ${algo.hidden}
batch_size: ${budget.continuous.batch_size}
horizon: 5
rollouts: ${budget.mopo.rollouts}
rollout_every: ${budget.mopo.rollout_every}
kept_rounds: 5  # of rollouts
real_share: 0.05  # of each batch
termination: ${env.termination}
dynamics:  # trained once for each dataset and seed
  steps: ${budget.dynamics.steps}  # at most
  hidden: ${oc.select:budget.${env.family}.model_hidden,${budget.dynamics.hidden}}
  batch_size: ${budget.dynamics.batch_size}
  ensemble: ${budget.dynamics.ensemble}
  elites: ${budget.dynamics.elites}
  validate_every: ${budget.dynamics.validate_every}
  patience: 5
  lr: ${budget.dynamics.lr}
  noise_weighting: ${budget.dynamics.noise_weighting}

# Per member: these can vary within a pack.
actor_lr: ${budget.continuous.lr}
critic_lr: ${budget.continuous.lr}
discount: ${env.discount}
target_rate: ${budget.continuous.target_rate}
uncertainty: aleatoric  # or disagreement
penalty_weight: 2.0  # lambda in the paper
