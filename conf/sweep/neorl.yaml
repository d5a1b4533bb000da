# @package _global_
# Table 5's search on all 51 tasks of NeoRL, with three seeds: 7,650 trials.
defaults: [table5, _self_]
out: runs/neorl
ope: [fqe, wis]
estimators: {seeds: [7, 42, 210]}
hydra:
  sweeper:
    select_by: [algo, env]
    params: {dataset: "low,medium,high"}
    tasks:
      three_sizes:
        env: halfcheetah,hopper,walker2d,ib,citylearn_neorl
        dataset.trajectories: 100,1000,10000
      two_sizes:
        env: finance
        dataset.trajectories: 100,1000
