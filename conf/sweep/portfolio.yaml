# @package _global_
# What `offrl improve` trains: for each kind of action, a few policies from cautious to bold.
out: runs/improve
ope: [selector]
unfit: skip
evaluation: {snapshots: 0}
hydra:
  sweeper:
    select_by: [algo]
    params: {dataset.history: auto}
    grids:
      cloned: {algo: "bc,discrete_bc", steps: 4000}
      weighted: {algo: "iql,discrete_crr", steps: 4000}
      imagined: {algo: model_gradient, algo.caution: "30,200"}
      bold: {algo: model_gradient, algo.caution: 4, algo.foresight: 0}
