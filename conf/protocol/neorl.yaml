# @package _global_
# What NeoRL's sweeps share.
normalize_observations: false
rescale_rewards: false
follow_horizon: false
form: paper
behaviour:
  episodes: ${budget.neorl.behaviour_episodes}
evaluation:
  final_episodes: ${budget.neorl.final_episodes}
  snapshots: 0
hydra:
  sweeper:
    params: {seed: "7,42,210"}
