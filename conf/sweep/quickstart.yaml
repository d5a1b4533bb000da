# @package _global_
# The dataset study in small: what CartPole data is good for.
out: runs/quickstart
steps: 3000
hydra:
  sweeper:
    params:
      dataset: random,mixed,replay,noisy,expert
      algo: discrete_bc,dqn,discrete_cql
      dataset.seed: 0,1
      seed: 0,1
