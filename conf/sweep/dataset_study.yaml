# @package _global_
# Schweighofer et al. 2021, arXiv:2111.04714: 5,500 trials.
defaults:
  - override /budget: paper
out: runs/dataset_study
time_limits: terminal
normalize_observations: false
rescale_rewards: false
behaviour: {normalize: false}
dataset: {held_out: 0, expert: last}
evaluation: {snapshots: 0}
hydra:
  sweeper:
    params:
      dataset: random,mixed,replay,noisy,expert
      dataset.seed: 42,142,242,342,442
      seed: 43,44,45,46,47
    grids:
      control_and_minigrid:
        env: cartpole,mountaincar,lavagap,dynamic_obstacles
        algo: discrete_bc,bve,mce,dqn,qrdqn,rem,discrete_bcq,discrete_cql,discrete_crr
      minatar:
        env: breakout,space_invaders
        algo: discrete_bc,dqn,discrete_bcq,discrete_cql
