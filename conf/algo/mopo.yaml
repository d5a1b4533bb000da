defaults: [/model/dynamics@dynamics, _self_]
name: mopo
steps: ${budget.continuous.steps}

# Static: trials that differ here train in separate packs.
hidden: ${budget.continuous.hidden}
critic_hidden: ${algo.hidden}
batch_size: ${budget.continuous.batch_size}
horizon: 5
rollouts: ${algo.by_budget.${budget.name}.rollouts}
rollout_every: ${algo.by_budget.${budget.name}.rollout_every}
kept_rounds: 5  # of rollouts
real_share: ${algo.by_form.${form}.real_share}  # of each batch
layer_norm: ${algo.by_form.${form}.layer_norm}  # in the critics
termination: ${env.termination}
spare_ends: ${oc.select:dataset.spare_ends,false}  # doubt about the state after an episode's end costs nothing

# Per member: these can vary within a pack.
actor_lr: ${budget.continuous.lr}
critic_lr: ${budget.continuous.lr}
discount: ${env.discount}
target_rate: ${budget.continuous.target_rate}
uncertainty: ${algo.by_form.${form}.uncertainty}  # aleatoric, disagreement or relative
penalty_weight: 2.0  # lambda in the paper
cloning_weight: ${algo.by_form.${form}.cloning_weight}  # at 1, the policy moves from the log by the log's own noise

by_form:
  safe: {uncertainty: relative, layer_norm: true, real_share: 0.5, cloning_weight: 1.0}
  paper: {uncertainty: aleatoric, layer_norm: false, real_share: 0.05, cloning_weight: 0}

by_budget:
  laptop: {rollouts: 4096, rollout_every: 250}
  paper: {rollouts: 50000, rollout_every: 1000}
  smoke: {rollouts: 32, rollout_every: 8}
