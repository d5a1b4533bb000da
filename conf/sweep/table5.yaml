# @package _global_
# NeoRL's search space (Qin et al., arXiv:2102.00714, Table 5) on one task: 49 settings and BC.
defaults:
  - /protocol: neorl
  - override /budget: paper
  - override /env: hopper
  - override /dataset: medium
out: runs/table5
hydra:
  sweeper:
    select_by: [algo]
    grids:
      bcq: {algo: bcq, algo.perturbation: "0.05,0.1,0.2,0.5"}
      plas: {algo: plas, algo.perturbation: "0,0.05,0.1,0.2,0.5"}
      cql: {algo: cql, algo.variant: "h,rho", algo.penalty_weight: "5,10", algo.threshold: "-1,2,5,10"}
      crr: {algo: crr, algo.baseline: "max,mean", algo.weight: "exp,binary"}
      bremen: {algo: bremen, algo.horizon: "250,1000", algo.exploration: "sample,static"}
      mopo:
        algo: mopo
        algo.uncertainty: aleatoric,disagreement
        algo.horizon: 1,5
        algo.penalty_weight: 0.5,1,2,5
      bc: {algo: bc}
