# The Gaussian ensemble. It is trained once for each dataset and seed.
steps: ${budget.dynamics.steps}  # at most
hidden: ${oc.select:budget.${env.family}.model_hidden,${budget.dynamics.hidden}}
batch_size: ${budget.dynamics.batch_size}
ensemble: ${budget.dynamics.ensemble}
elites: ${budget.dynamics.elites}
validate_every: ${budget.dynamics.validate_every}
patience: 5
lr: ${budget.dynamics.lr}
noise_weighting: ${budget.dynamics.noise_weighting}
