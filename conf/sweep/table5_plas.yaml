# @package _global_
defaults: [table5, _self_]
hydra:
  sweeper:
    only: {algo: plas}
