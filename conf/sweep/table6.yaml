# @package _global_
# The best settings that NeoRL published for each of its 51 tasks (its Table 6), and BC.
defaults:
  - /protocol: neorl
  - override /budget: paper
out: runs/table6
hydra:
  sweeper:
    select_by: [algo, env, dataset, dataset.trajectories]
    grids:
      halfcheetah_low_100: &halfcheetah_low_100 {env: halfcheetah, dataset: low, dataset.trajectories: 100, algo: bc}
      halfcheetah_low_100_bcq: {<<: *halfcheetah_low_100, algo: bcq, algo.perturbation: 0.05}
      halfcheetah_low_100_plas: {<<: *halfcheetah_low_100, algo: plas, algo.perturbation: 0.05}
      halfcheetah_low_100_cql: {<<: *halfcheetah_low_100, algo: cql, algo.variant: h, algo.penalty_weight: 5, algo.threshold: 2}
      halfcheetah_low_100_crr: {<<: *halfcheetah_low_100, algo: crr, algo.baseline: mean, algo.weight: exp}
      halfcheetah_low_100_bremen: {<<: *halfcheetah_low_100, algo: bremen, algo.horizon: 250, algo.exploration: sample}
      halfcheetah_low_100_mopo: {<<: *halfcheetah_low_100, algo: mopo, algo.uncertainty: aleatoric, algo.horizon: 5, algo.penalty_weight: 1.0}
      halfcheetah_low_1000: &halfcheetah_low_1000 {env: halfcheetah, dataset: low, dataset.trajectories: 1000, algo: bc}
      halfcheetah_low_1000_bcq: {<<: *halfcheetah_low_1000, algo: bcq, algo.perturbation: 0.2}
      halfcheetah_low_1000_plas: {<<: *halfcheetah_low_1000, algo: plas, algo.perturbation: 0.05}
      halfcheetah_low_1000_cql: {<<: *halfcheetah_low_1000, algo: cql, algo.variant: h, algo.penalty_weight: 10, algo.threshold: 10}
      halfcheetah_low_1000_crr: {<<: *halfcheetah_low_1000, algo: crr, algo.baseline: mean, algo.weight: exp}
      halfcheetah_low_1000_bremen: {<<: *halfcheetah_low_1000, algo: bremen, algo.horizon: 250, algo.exploration: sample}
      halfcheetah_low_1000_mopo: {<<: *halfcheetah_low_1000, algo: mopo, algo.uncertainty: aleatoric, algo.horizon: 5, algo.penalty_weight: 1.0}
      halfcheetah_low_10000: &halfcheetah_low_10000 {env: halfcheetah, dataset: low, dataset.trajectories: 10000, algo: bc}
      halfcheetah_low_10000_bcq: {<<: *halfcheetah_low_10000, algo: bcq, algo.perturbation: 0.5}
      halfcheetah_low_10000_plas: {<<: *halfcheetah_low_10000, algo: plas, algo.perturbation: 0.05}
      halfcheetah_low_10000_cql: {<<: *halfcheetah_low_10000, algo: cql, algo.variant: h, algo.penalty_weight: 5, algo.threshold: 10}
      halfcheetah_low_10000_crr: {<<: *halfcheetah_low_10000, algo: crr, algo.baseline: max, algo.weight: binary}
      halfcheetah_low_10000_bremen: {<<: *halfcheetah_low_10000, algo: bremen, algo.horizon: 250, algo.exploration: sample}
      halfcheetah_low_10000_mopo: {<<: *halfcheetah_low_10000, algo: mopo, algo.uncertainty: disagreement, algo.horizon: 1, algo.penalty_weight: 1.0}
      halfcheetah_medium_100: &halfcheetah_medium_100 {env: halfcheetah, dataset: medium, dataset.trajectories: 100, algo: bc}
      halfcheetah_medium_100_bcq: {<<: *halfcheetah_medium_100, algo: bcq, algo.perturbation: 0.05}
      halfcheetah_medium_100_plas: {<<: *halfcheetah_medium_100, algo: plas, algo.perturbation: 0.0}
      halfcheetah_medium_100_cql: {<<: *halfcheetah_medium_100, algo: cql, algo.variant: rho, algo.penalty_weight: 10, algo.threshold: -1}
      halfcheetah_medium_100_crr: {<<: *halfcheetah_medium_100, algo: crr, algo.baseline: mean, algo.weight: binary}
      halfcheetah_medium_100_bremen: {<<: *halfcheetah_medium_100, algo: bremen, algo.horizon: 1000, algo.exploration: sample}
      halfcheetah_medium_100_mopo: {<<: *halfcheetah_medium_100, algo: mopo, algo.uncertainty: aleatoric, algo.horizon: 5, algo.penalty_weight: 1.0}
      halfcheetah_medium_1000: &halfcheetah_medium_1000 {env: halfcheetah, dataset: medium, dataset.trajectories: 1000, algo: bc}
      halfcheetah_medium_1000_bcq: {<<: *halfcheetah_medium_1000, algo: bcq, algo.perturbation: 0.05}
      halfcheetah_medium_1000_plas: {<<: *halfcheetah_medium_1000, algo: plas, algo.perturbation: 0.0}
      halfcheetah_medium_1000_cql: {<<: *halfcheetah_medium_1000, algo: cql, algo.variant: rho, algo.penalty_weight: 5, algo.threshold: -1}
      halfcheetah_medium_1000_crr: {<<: *halfcheetah_medium_1000, algo: crr, algo.baseline: mean, algo.weight: binary}
      halfcheetah_medium_1000_bremen: {<<: *halfcheetah_medium_1000, algo: bremen, algo.horizon: 250, algo.exploration: sample}
      halfcheetah_medium_1000_mopo: {<<: *halfcheetah_medium_1000, algo: mopo, algo.uncertainty: aleatoric, algo.horizon: 5, algo.penalty_weight: 2.0}
      halfcheetah_medium_10000: &halfcheetah_medium_10000 {env: halfcheetah, dataset: medium, dataset.trajectories: 10000, algo: bc}
      halfcheetah_medium_10000_bcq: {<<: *halfcheetah_medium_10000, algo: bcq, algo.perturbation: 0.05}
      halfcheetah_medium_10000_plas: {<<: *halfcheetah_medium_10000, algo: plas, algo.perturbation: 0.0}
      halfcheetah_medium_10000_cql: {<<: *halfcheetah_medium_10000, algo: cql, algo.variant: h, algo.penalty_weight: 10, algo.threshold: 5}
      halfcheetah_medium_10000_crr: {<<: *halfcheetah_medium_10000, algo: crr, algo.baseline: mean, algo.weight: binary}
      halfcheetah_medium_10000_bremen: {<<: *halfcheetah_medium_10000, algo: bremen, algo.horizon: 250, algo.exploration: sample}
      halfcheetah_medium_10000_mopo: {<<: *halfcheetah_medium_10000, algo: mopo, algo.uncertainty: disagreement, algo.horizon: 1, algo.penalty_weight: 5.0}
      halfcheetah_high_100: &halfcheetah_high_100 {env: halfcheetah, dataset: high, dataset.trajectories: 100, algo: bc}
      halfcheetah_high_100_bcq: {<<: *halfcheetah_high_100, algo: bcq, algo.perturbation: 0.05}
      halfcheetah_high_100_plas: {<<: *halfcheetah_high_100, algo: plas, algo.perturbation: 0.0}
      halfcheetah_high_100_cql: {<<: *halfcheetah_high_100, algo: cql, algo.variant: rho, algo.penalty_weight: 5, algo.threshold: 10}
      halfcheetah_high_100_crr: {<<: *halfcheetah_high_100, algo: crr, algo.baseline: max, algo.weight: exp}
      halfcheetah_high_100_bremen: {<<: *halfcheetah_high_100, algo: bremen, algo.horizon: 1000, algo.exploration: sample}
      halfcheetah_high_100_mopo: {<<: *halfcheetah_high_100, algo: mopo, algo.uncertainty: aleatoric, algo.horizon: 5, algo.penalty_weight: 5.0}
      halfcheetah_high_1000: &halfcheetah_high_1000 {env: halfcheetah, dataset: high, dataset.trajectories: 1000, algo: bc}
      halfcheetah_high_1000_bcq: {<<: *halfcheetah_high_1000, algo: bcq, algo.perturbation: 0.05}
      halfcheetah_high_1000_plas: {<<: *halfcheetah_high_1000, algo: plas, algo.perturbation: 0.0}
      halfcheetah_high_1000_cql: {<<: *halfcheetah_high_1000, algo: cql, algo.variant: rho, algo.penalty_weight: 5, algo.threshold: 10}
      halfcheetah_high_1000_crr: {<<: *halfcheetah_high_1000, algo: crr, algo.baseline: mean, algo.weight: binary}
      halfcheetah_high_1000_bremen: {<<: *halfcheetah_high_1000, algo: bremen, algo.horizon: 1000, algo.exploration: sample}
      halfcheetah_high_1000_mopo: {<<: *halfcheetah_high_1000, algo: mopo, algo.uncertainty: aleatoric, algo.horizon: 5, algo.penalty_weight: 2.0}
      halfcheetah_high_10000: &halfcheetah_high_10000 {env: halfcheetah, dataset: high, dataset.trajectories: 10000, algo: bc}
      halfcheetah_high_10000_bcq: {<<: *halfcheetah_high_10000, algo: bcq, algo.perturbation: 0.05}
      halfcheetah_high_10000_plas: {<<: *halfcheetah_high_10000, algo: plas, algo.perturbation: 0.0}
      halfcheetah_high_10000_cql: {<<: *halfcheetah_high_10000, algo: cql, algo.variant: rho, algo.penalty_weight: 10, algo.threshold: -1}
      halfcheetah_high_10000_crr: {<<: *halfcheetah_high_10000, algo: crr, algo.baseline: mean, algo.weight: binary}
      halfcheetah_high_10000_bremen: {<<: *halfcheetah_high_10000, algo: bremen, algo.horizon: 1000, algo.exploration: static}
      halfcheetah_high_10000_mopo: {<<: *halfcheetah_high_10000, algo: mopo, algo.uncertainty: aleatoric, algo.horizon: 1, algo.penalty_weight: 1.0}
      hopper_low_100: &hopper_low_100 {env: hopper, dataset: low, dataset.trajectories: 100, algo: bc}
      hopper_low_100_bcq: {<<: *hopper_low_100, algo: bcq, algo.perturbation: 0.1}
      hopper_low_100_plas: {<<: *hopper_low_100, algo: plas, algo.perturbation: 0.1}
      hopper_low_100_cql: {<<: *hopper_low_100, algo: cql, algo.variant: h, algo.penalty_weight: 5, algo.threshold: 10}
      hopper_low_100_crr: {<<: *hopper_low_100, algo: crr, algo.baseline: max, algo.weight: binary}
      hopper_low_100_bremen: {<<: *hopper_low_100, algo: bremen, algo.horizon: 250, algo.exploration: static}
      hopper_low_100_mopo: {<<: *hopper_low_100, algo: mopo, algo.uncertainty: aleatoric, algo.horizon: 1, algo.penalty_weight: 1.0}
      hopper_low_1000: &hopper_low_1000 {env: hopper, dataset: low, dataset.trajectories: 1000, algo: bc}
      hopper_low_1000_bcq: {<<: *hopper_low_1000, algo: bcq, algo.perturbation: 0.1}
      hopper_low_1000_plas: {<<: *hopper_low_1000, algo: plas, algo.perturbation: 0.5}
      hopper_low_1000_cql: {<<: *hopper_low_1000, algo: cql, algo.variant: h, algo.penalty_weight: 5, algo.threshold: 10}
      hopper_low_1000_crr: {<<: *hopper_low_1000, algo: crr, algo.baseline: mean, algo.weight: exp}
      hopper_low_1000_bremen: {<<: *hopper_low_1000, algo: bremen, algo.horizon: 250, algo.exploration: static}
      hopper_low_1000_mopo: {<<: *hopper_low_1000, algo: mopo, algo.uncertainty: disagreement, algo.horizon: 5, algo.penalty_weight: 5.0}
      hopper_low_10000: &hopper_low_10000 {env: hopper, dataset: low, dataset.trajectories: 10000, algo: bc}
      hopper_low_10000_bcq: {<<: *hopper_low_10000, algo: bcq, algo.perturbation: 0.2}
      hopper_low_10000_plas: {<<: *hopper_low_10000, algo: plas, algo.perturbation: 0.2}
      hopper_low_10000_cql: {<<: *hopper_low_10000, algo: cql, algo.variant: h, algo.penalty_weight: 5, algo.threshold: 10}
      hopper_low_10000_crr: {<<: *hopper_low_10000, algo: crr, algo.baseline: max, algo.weight: exp}
      hopper_low_10000_bremen: {<<: *hopper_low_10000, algo: bremen, algo.horizon: 250, algo.exploration: static}
      hopper_low_10000_mopo: {<<: *hopper_low_10000, algo: mopo, algo.uncertainty: disagreement, algo.horizon: 1, algo.penalty_weight: 0.5}
      hopper_medium_100: &hopper_medium_100 {env: hopper, dataset: medium, dataset.trajectories: 100, algo: bc}
      hopper_medium_100_bcq: {<<: *hopper_medium_100, algo: bcq, algo.perturbation: 0.1}
      hopper_medium_100_plas: {<<: *hopper_medium_100, algo: plas, algo.perturbation: 0.0}
      hopper_medium_100_cql: {<<: *hopper_medium_100, algo: cql, algo.variant: rho, algo.penalty_weight: 10, algo.threshold: 10}
      hopper_medium_100_crr: {<<: *hopper_medium_100, algo: crr, algo.baseline: mean, algo.weight: binary}
      hopper_medium_100_bremen: {<<: *hopper_medium_100, algo: bremen, algo.horizon: 1000, algo.exploration: static}
      hopper_medium_100_mopo: {<<: *hopper_medium_100, algo: mopo, algo.uncertainty: aleatoric, algo.horizon: 1, algo.penalty_weight: 5.0}
      hopper_medium_1000: &hopper_medium_1000 {env: hopper, dataset: medium, dataset.trajectories: 1000, algo: bc}
      hopper_medium_1000_bcq: {<<: *hopper_medium_1000, algo: bcq, algo.perturbation: 0.05}
      hopper_medium_1000_plas: {<<: *hopper_medium_1000, algo: plas, algo.perturbation: 0.1}
      hopper_medium_1000_cql: {<<: *hopper_medium_1000, algo: cql, algo.variant: h, algo.penalty_weight: 10, algo.threshold: -1}
      hopper_medium_1000_crr: {<<: *hopper_medium_1000, algo: crr, algo.baseline: max, algo.weight: exp}
      hopper_medium_1000_bremen: {<<: *hopper_medium_1000, algo: bremen, algo.horizon: 250, algo.exploration: static}
      hopper_medium_1000_mopo: {<<: *hopper_medium_1000, algo: mopo, algo.uncertainty: disagreement, algo.horizon: 5, algo.penalty_weight: 5.0}
      hopper_medium_10000: &hopper_medium_10000 {env: hopper, dataset: medium, dataset.trajectories: 10000, algo: bc}
      hopper_medium_10000_bcq: {<<: *hopper_medium_10000, algo: bcq, algo.perturbation: 0.05}
      hopper_medium_10000_plas: {<<: *hopper_medium_10000, algo: plas, algo.perturbation: 0.05}
      hopper_medium_10000_cql: {<<: *hopper_medium_10000, algo: cql, algo.variant: h, algo.penalty_weight: 5, algo.threshold: 10}
      hopper_medium_10000_crr: {<<: *hopper_medium_10000, algo: crr, algo.baseline: mean, algo.weight: exp}
      hopper_medium_10000_bremen: {<<: *hopper_medium_10000, algo: bremen, algo.horizon: 250, algo.exploration: static}
      hopper_medium_10000_mopo: {<<: *hopper_medium_10000, algo: mopo, algo.uncertainty: aleatoric, algo.horizon: 5, algo.penalty_weight: 1.0}
      hopper_high_100: &hopper_high_100 {env: hopper, dataset: high, dataset.trajectories: 100, algo: bc}
      hopper_high_100_bcq: {<<: *hopper_high_100, algo: bcq, algo.perturbation: 0.05}
      hopper_high_100_plas: {<<: *hopper_high_100, algo: plas, algo.perturbation: 0.0}
      hopper_high_100_cql: {<<: *hopper_high_100, algo: cql, algo.variant: rho, algo.penalty_weight: 5, algo.threshold: 10}
      hopper_high_100_crr: {<<: *hopper_high_100, algo: crr, algo.baseline: mean, algo.weight: exp}
      hopper_high_100_bremen: {<<: *hopper_high_100, algo: bremen, algo.horizon: 250, algo.exploration: static}
      hopper_high_100_mopo: {<<: *hopper_high_100, algo: mopo, algo.uncertainty: aleatoric, algo.horizon: 1, algo.penalty_weight: 0.5}
      hopper_high_1000: &hopper_high_1000 {env: hopper, dataset: high, dataset.trajectories: 1000, algo: bc}
      hopper_high_1000_bcq: {<<: *hopper_high_1000, algo: bcq, algo.perturbation: 0.2}
      hopper_high_1000_plas: {<<: *hopper_high_1000, algo: plas, algo.perturbation: 0.0}
      hopper_high_1000_cql: {<<: *hopper_high_1000, algo: cql, algo.variant: rho, algo.penalty_weight: 10, algo.threshold: -1}
      hopper_high_1000_crr: {<<: *hopper_high_1000, algo: crr, algo.baseline: mean, algo.weight: binary}
      hopper_high_1000_bremen: {<<: *hopper_high_1000, algo: bremen, algo.horizon: 250, algo.exploration: static}
      hopper_high_1000_mopo: {<<: *hopper_high_1000, algo: mopo, algo.uncertainty: aleatoric, algo.horizon: 1, algo.penalty_weight: 5.0}
      hopper_high_10000: &hopper_high_10000 {env: hopper, dataset: high, dataset.trajectories: 10000, algo: bc}
      hopper_high_10000_bcq: {<<: *hopper_high_10000, algo: bcq, algo.perturbation: 0.05}
      hopper_high_10000_plas: {<<: *hopper_high_10000, algo: plas, algo.perturbation: 0.0}
      hopper_high_10000_cql: {<<: *hopper_high_10000, algo: cql, algo.variant: h, algo.penalty_weight: 5, algo.threshold: -1}
      hopper_high_10000_crr: {<<: *hopper_high_10000, algo: crr, algo.baseline: mean, algo.weight: binary}
      hopper_high_10000_bremen: {<<: *hopper_high_10000, algo: bremen, algo.horizon: 1000, algo.exploration: static}
      hopper_high_10000_mopo: {<<: *hopper_high_10000, algo: mopo, algo.uncertainty: disagreement, algo.horizon: 1, algo.penalty_weight: 0.5}
      walker2d_low_100: &walker2d_low_100 {env: walker2d, dataset: low, dataset.trajectories: 100, algo: bc}
      walker2d_low_100_bcq: {<<: *walker2d_low_100, algo: bcq, algo.perturbation: 0.05}
      walker2d_low_100_plas: {<<: *walker2d_low_100, algo: plas, algo.perturbation: 0.0}
      walker2d_low_100_cql: {<<: *walker2d_low_100, algo: cql, algo.variant: rho, algo.penalty_weight: 10, algo.threshold: 2}
      walker2d_low_100_crr: {<<: *walker2d_low_100, algo: crr, algo.baseline: mean, algo.weight: exp}
      walker2d_low_100_bremen: {<<: *walker2d_low_100, algo: bremen, algo.horizon: 1000, algo.exploration: static}
      walker2d_low_100_mopo: {<<: *walker2d_low_100, algo: mopo, algo.uncertainty: disagreement, algo.horizon: 1, algo.penalty_weight: 0.5}
      walker2d_low_1000: &walker2d_low_1000 {env: walker2d, dataset: low, dataset.trajectories: 1000, algo: bc}
      walker2d_low_1000_bcq: {<<: *walker2d_low_1000, algo: bcq, algo.perturbation: 0.2}
      walker2d_low_1000_plas: {<<: *walker2d_low_1000, algo: plas, algo.perturbation: 0.0}
      walker2d_low_1000_cql: {<<: *walker2d_low_1000, algo: cql, algo.variant: h, algo.penalty_weight: 5, algo.threshold: 10}
      walker2d_low_1000_crr: {<<: *walker2d_low_1000, algo: crr, algo.baseline: mean, algo.weight: binary}
      walker2d_low_1000_bremen: {<<: *walker2d_low_1000, algo: bremen, algo.horizon: 1000, algo.exploration: static}
      walker2d_low_1000_mopo: {<<: *walker2d_low_1000, algo: mopo, algo.uncertainty: aleatoric, algo.horizon: 1, algo.penalty_weight: 5.0}
      walker2d_low_10000: &walker2d_low_10000 {env: walker2d, dataset: low, dataset.trajectories: 10000, algo: bc}
      walker2d_low_10000_bcq: {<<: *walker2d_low_10000, algo: bcq, algo.perturbation: 0.05}
      walker2d_low_10000_plas: {<<: *walker2d_low_10000, algo: plas, algo.perturbation: 0.0}
      walker2d_low_10000_cql: {<<: *walker2d_low_10000, algo: cql, algo.variant: h, algo.penalty_weight: 10, algo.threshold: 5}
      walker2d_low_10000_crr: {<<: *walker2d_low_10000, algo: crr, algo.baseline: max, algo.weight: exp}
      walker2d_low_10000_bremen: {<<: *walker2d_low_10000, algo: bremen, algo.horizon: 1000, algo.exploration: static}
      walker2d_low_10000_mopo: {<<: *walker2d_low_10000, algo: mopo, algo.uncertainty: aleatoric, algo.horizon: 1, algo.penalty_weight: 0.5}
      walker2d_medium_100: &walker2d_medium_100 {env: walker2d, dataset: medium, dataset.trajectories: 100, algo: bc}
      walker2d_medium_100_bcq: {<<: *walker2d_medium_100, algo: bcq, algo.perturbation: 0.1}
      walker2d_medium_100_plas: {<<: *walker2d_medium_100, algo: plas, algo.perturbation: 0.0}
      walker2d_medium_100_cql: {<<: *walker2d_medium_100, algo: cql, algo.variant: h, algo.penalty_weight: 5, algo.threshold: -1}
      walker2d_medium_100_crr: {<<: *walker2d_medium_100, algo: crr, algo.baseline: max, algo.weight: binary}
      walker2d_medium_100_bremen: {<<: *walker2d_medium_100, algo: bremen, algo.horizon: 1000, algo.exploration: static}
      walker2d_medium_100_mopo: {<<: *walker2d_medium_100, algo: mopo, algo.uncertainty: aleatoric, algo.horizon: 5, algo.penalty_weight: 5.0}
      walker2d_medium_1000: &walker2d_medium_1000 {env: walker2d, dataset: medium, dataset.trajectories: 1000, algo: bc}
      walker2d_medium_1000_bcq: {<<: *walker2d_medium_1000, algo: bcq, algo.perturbation: 0.2}
      walker2d_medium_1000_plas: {<<: *walker2d_medium_1000, algo: plas, algo.perturbation: 0.0}
      walker2d_medium_1000_cql: {<<: *walker2d_medium_1000, algo: cql, algo.variant: h, algo.penalty_weight: 10, algo.threshold: 2}
      walker2d_medium_1000_crr: {<<: *walker2d_medium_1000, algo: crr, algo.baseline: mean, algo.weight: binary}
      walker2d_medium_1000_bremen: {<<: *walker2d_medium_1000, algo: bremen, algo.horizon: 1000, algo.exploration: static}
      walker2d_medium_1000_mopo: {<<: *walker2d_medium_1000, algo: mopo, algo.uncertainty: aleatoric, algo.horizon: 5, algo.penalty_weight: 5.0}
      walker2d_medium_10000: &walker2d_medium_10000 {env: walker2d, dataset: medium, dataset.trajectories: 10000, algo: bc}
      walker2d_medium_10000_bcq: {<<: *walker2d_medium_10000, algo: bcq, algo.perturbation: 0.05}
      walker2d_medium_10000_plas: {<<: *walker2d_medium_10000, algo: plas, algo.perturbation: 0.0}
      walker2d_medium_10000_cql: {<<: *walker2d_medium_10000, algo: cql, algo.variant: rho, algo.penalty_weight: 5, algo.threshold: -1}
      walker2d_medium_10000_crr: {<<: *walker2d_medium_10000, algo: crr, algo.baseline: mean, algo.weight: binary}
      walker2d_medium_10000_bremen: {<<: *walker2d_medium_10000, algo: bremen, algo.horizon: 1000, algo.exploration: static}
      walker2d_medium_10000_mopo: {<<: *walker2d_medium_10000, algo: mopo, algo.uncertainty: aleatoric, algo.horizon: 5, algo.penalty_weight: 2.0}
      walker2d_high_100: &walker2d_high_100 {env: walker2d, dataset: high, dataset.trajectories: 100, algo: bc}
      walker2d_high_100_bcq: {<<: *walker2d_high_100, algo: bcq, algo.perturbation: 0.05}
      walker2d_high_100_plas: {<<: *walker2d_high_100, algo: plas, algo.perturbation: 0.0}
      walker2d_high_100_cql: {<<: *walker2d_high_100, algo: cql, algo.variant: rho, algo.penalty_weight: 5, algo.threshold: -1}
      walker2d_high_100_crr: {<<: *walker2d_high_100, algo: crr, algo.baseline: mean, algo.weight: exp}
      walker2d_high_100_bremen: {<<: *walker2d_high_100, algo: bremen, algo.horizon: 1000, algo.exploration: static}
      walker2d_high_100_mopo: {<<: *walker2d_high_100, algo: mopo, algo.uncertainty: disagreement, algo.horizon: 1, algo.penalty_weight: 2.0}
      walker2d_high_1000: &walker2d_high_1000 {env: walker2d, dataset: high, dataset.trajectories: 1000, algo: bc}
      walker2d_high_1000_bcq: {<<: *walker2d_high_1000, algo: bcq, algo.perturbation: 0.2}
      walker2d_high_1000_plas: {<<: *walker2d_high_1000, algo: plas, algo.perturbation: 0.0}
      walker2d_high_1000_cql: {<<: *walker2d_high_1000, algo: cql, algo.variant: rho, algo.penalty_weight: 5, algo.threshold: -1}
      walker2d_high_1000_crr: {<<: *walker2d_high_1000, algo: crr, algo.baseline: mean, algo.weight: binary}
      walker2d_high_1000_bremen: {<<: *walker2d_high_1000, algo: bremen, algo.horizon: 1000, algo.exploration: static}
      walker2d_high_1000_mopo: {<<: *walker2d_high_1000, algo: mopo, algo.uncertainty: disagreement, algo.horizon: 1, algo.penalty_weight: 2.0}
      walker2d_high_10000: &walker2d_high_10000 {env: walker2d, dataset: high, dataset.trajectories: 10000, algo: bc}
      walker2d_high_10000_bcq: {<<: *walker2d_high_10000, algo: bcq, algo.perturbation: 0.1}
      walker2d_high_10000_plas: {<<: *walker2d_high_10000, algo: plas, algo.perturbation: 0.0}
      walker2d_high_10000_cql: {<<: *walker2d_high_10000, algo: cql, algo.variant: rho, algo.penalty_weight: 10, algo.threshold: -1}
      walker2d_high_10000_crr: {<<: *walker2d_high_10000, algo: crr, algo.baseline: mean, algo.weight: binary}
      walker2d_high_10000_bremen: {<<: *walker2d_high_10000, algo: bremen, algo.horizon: 250, algo.exploration: static}
      walker2d_high_10000_mopo: {<<: *walker2d_high_10000, algo: mopo, algo.uncertainty: disagreement, algo.horizon: 5, algo.penalty_weight: 1.0}
      ib_low_100: &ib_low_100 {env: ib, dataset: low, dataset.trajectories: 100, algo: bc}
      ib_low_100_bcq: {<<: *ib_low_100, algo: bcq, algo.perturbation: 0.5}
      ib_low_100_plas: {<<: *ib_low_100, algo: plas, algo.perturbation: 0.05}
      ib_low_100_cql: {<<: *ib_low_100, algo: cql, algo.variant: rho, algo.penalty_weight: 10, algo.threshold: 10}
      ib_low_100_crr: {<<: *ib_low_100, algo: crr, algo.baseline: mean, algo.weight: exp}
      ib_low_100_bremen: {<<: *ib_low_100, algo: bremen, algo.horizon: 1000, algo.exploration: sample}
      ib_low_100_mopo: {<<: *ib_low_100, algo: mopo, algo.uncertainty: aleatoric, algo.horizon: 5, algo.penalty_weight: 5.0}
      ib_low_1000: &ib_low_1000 {env: ib, dataset: low, dataset.trajectories: 1000, algo: bc}
      ib_low_1000_bcq: {<<: *ib_low_1000, algo: bcq, algo.perturbation: 0.5}
      ib_low_1000_plas: {<<: *ib_low_1000, algo: plas, algo.perturbation: 0.2}
      ib_low_1000_cql: {<<: *ib_low_1000, algo: cql, algo.variant: rho, algo.penalty_weight: 5, algo.threshold: 5}
      ib_low_1000_crr: {<<: *ib_low_1000, algo: crr, algo.baseline: mean, algo.weight: exp}
      ib_low_1000_bremen: {<<: *ib_low_1000, algo: bremen, algo.horizon: 250, algo.exploration: sample}
      ib_low_1000_mopo: {<<: *ib_low_1000, algo: mopo, algo.uncertainty: disagreement, algo.horizon: 5, algo.penalty_weight: 5.0}
      ib_low_10000: &ib_low_10000 {env: ib, dataset: low, dataset.trajectories: 10000, algo: bc}
      ib_low_10000_bcq: {<<: *ib_low_10000, algo: bcq, algo.perturbation: 0.5}
      ib_low_10000_plas: {<<: *ib_low_10000, algo: plas, algo.perturbation: 0.05}
      ib_low_10000_cql: {<<: *ib_low_10000, algo: cql, algo.variant: rho, algo.penalty_weight: 10, algo.threshold: -1}
      ib_low_10000_crr: {<<: *ib_low_10000, algo: crr, algo.baseline: mean, algo.weight: binary}
      ib_low_10000_bremen: {<<: *ib_low_10000, algo: bremen, algo.horizon: 250, algo.exploration: static}
      ib_low_10000_mopo: {<<: *ib_low_10000, algo: mopo, algo.uncertainty: aleatoric, algo.horizon: 5, algo.penalty_weight: 2.0}
      ib_medium_100: &ib_medium_100 {env: ib, dataset: medium, dataset.trajectories: 100, algo: bc}
      ib_medium_100_bcq: {<<: *ib_medium_100, algo: bcq, algo.perturbation: 0.5}
      ib_medium_100_plas: {<<: *ib_medium_100, algo: plas, algo.perturbation: 0.5}
      ib_medium_100_cql: {<<: *ib_medium_100, algo: cql, algo.variant: h, algo.penalty_weight: 10, algo.threshold: 2}
      ib_medium_100_crr: {<<: *ib_medium_100, algo: crr, algo.baseline: mean, algo.weight: exp}
      ib_medium_100_bremen: {<<: *ib_medium_100, algo: bremen, algo.horizon: 250, algo.exploration: static}
      ib_medium_100_mopo: {<<: *ib_medium_100, algo: mopo, algo.uncertainty: aleatoric, algo.horizon: 1, algo.penalty_weight: 2.0}
      ib_medium_1000: &ib_medium_1000 {env: ib, dataset: medium, dataset.trajectories: 1000, algo: bc}
      ib_medium_1000_bcq: {<<: *ib_medium_1000, algo: bcq, algo.perturbation: 0.2}
      ib_medium_1000_plas: {<<: *ib_medium_1000, algo: plas, algo.perturbation: 0.0}
      ib_medium_1000_cql: {<<: *ib_medium_1000, algo: cql, algo.variant: h, algo.penalty_weight: 5, algo.threshold: 5}
      ib_medium_1000_crr: {<<: *ib_medium_1000, algo: crr, algo.baseline: max, algo.weight: exp}
      ib_medium_1000_bremen: {<<: *ib_medium_1000, algo: bremen, algo.horizon: 1000, algo.exploration: static}
      ib_medium_1000_mopo: {<<: *ib_medium_1000, algo: mopo, algo.uncertainty: aleatoric, algo.horizon: 1, algo.penalty_weight: 0.5}
      ib_medium_10000: &ib_medium_10000 {env: ib, dataset: medium, dataset.trajectories: 10000, algo: bc}
      ib_medium_10000_bcq: {<<: *ib_medium_10000, algo: bcq, algo.perturbation: 0.5}
      ib_medium_10000_plas: {<<: *ib_medium_10000, algo: plas, algo.perturbation: 0.0}
      ib_medium_10000_cql: {<<: *ib_medium_10000, algo: cql, algo.variant: h, algo.penalty_weight: 5, algo.threshold: 2}
      ib_medium_10000_crr: {<<: *ib_medium_10000, algo: crr, algo.baseline: max, algo.weight: binary}
      ib_medium_10000_bremen: {<<: *ib_medium_10000, algo: bremen, algo.horizon: 250, algo.exploration: static}
      ib_medium_10000_mopo: {<<: *ib_medium_10000, algo: mopo, algo.uncertainty: disagreement, algo.horizon: 1, algo.penalty_weight: 1.0}
      ib_high_100: &ib_high_100 {env: ib, dataset: high, dataset.trajectories: 100, algo: bc}
      ib_high_100_bcq: {<<: *ib_high_100, algo: bcq, algo.perturbation: 0.5}
      ib_high_100_plas: {<<: *ib_high_100, algo: plas, algo.perturbation: 0.2}
      ib_high_100_cql: {<<: *ib_high_100, algo: cql, algo.variant: rho, algo.penalty_weight: 10, algo.threshold: 5}
      ib_high_100_crr: {<<: *ib_high_100, algo: crr, algo.baseline: mean, algo.weight: exp}
      ib_high_100_bremen: {<<: *ib_high_100, algo: bremen, algo.horizon: 250, algo.exploration: static}
      ib_high_100_mopo: {<<: *ib_high_100, algo: mopo, algo.uncertainty: disagreement, algo.horizon: 5, algo.penalty_weight: 2.0}
      ib_high_1000: &ib_high_1000 {env: ib, dataset: high, dataset.trajectories: 1000, algo: bc}
      ib_high_1000_bcq: {<<: *ib_high_1000, algo: bcq, algo.perturbation: 0.05}
      ib_high_1000_plas: {<<: *ib_high_1000, algo: plas, algo.perturbation: 0.5}
      ib_high_1000_cql: {<<: *ib_high_1000, algo: cql, algo.variant: rho, algo.penalty_weight: 5, algo.threshold: 2}
      ib_high_1000_crr: {<<: *ib_high_1000, algo: crr, algo.baseline: mean, algo.weight: exp}
      ib_high_1000_bremen: {<<: *ib_high_1000, algo: bremen, algo.horizon: 250, algo.exploration: static}
      ib_high_1000_mopo: {<<: *ib_high_1000, algo: mopo, algo.uncertainty: aleatoric, algo.horizon: 1, algo.penalty_weight: 1.0}
      ib_high_10000: &ib_high_10000 {env: ib, dataset: high, dataset.trajectories: 10000, algo: bc}
      ib_high_10000_bcq: {<<: *ib_high_10000, algo: bcq, algo.perturbation: 0.1}
      ib_high_10000_plas: {<<: *ib_high_10000, algo: plas, algo.perturbation: 0.05}
      ib_high_10000_cql: {<<: *ib_high_10000, algo: cql, algo.variant: rho, algo.penalty_weight: 10, algo.threshold: 5}
      ib_high_10000_crr: {<<: *ib_high_10000, algo: crr, algo.baseline: mean, algo.weight: exp}
      ib_high_10000_bremen: {<<: *ib_high_10000, algo: bremen, algo.horizon: 250, algo.exploration: static}
      ib_high_10000_mopo: {<<: *ib_high_10000, algo: mopo, algo.uncertainty: aleatoric, algo.horizon: 5, algo.penalty_weight: 2.0}
      finance_low_100: &finance_low_100 {env: finance, dataset: low, dataset.trajectories: 100, algo: bc}
      finance_low_100_bcq: {<<: *finance_low_100, algo: bcq, algo.perturbation: 0.5}
      finance_low_100_plas: {<<: *finance_low_100, algo: plas, algo.perturbation: 0.5}
      finance_low_100_cql: {<<: *finance_low_100, algo: cql, algo.variant: h, algo.penalty_weight: 5, algo.threshold: 2}
      finance_low_100_crr: {<<: *finance_low_100, algo: crr, algo.baseline: mean, algo.weight: binary}
      finance_low_100_bremen: {<<: *finance_low_100, algo: bremen, algo.horizon: 250, algo.exploration: static}
      finance_low_100_mopo: {<<: *finance_low_100, algo: mopo, algo.uncertainty: aleatoric, algo.horizon: 1, algo.penalty_weight: 0.5}
      finance_low_1000: &finance_low_1000 {env: finance, dataset: low, dataset.trajectories: 1000, algo: bc}
      finance_low_1000_bcq: {<<: *finance_low_1000, algo: bcq, algo.perturbation: 0.5}
      finance_low_1000_plas: {<<: *finance_low_1000, algo: plas, algo.perturbation: 0.2}
      finance_low_1000_cql: {<<: *finance_low_1000, algo: cql, algo.variant: h, algo.penalty_weight: 10, algo.threshold: -1}
      finance_low_1000_crr: {<<: *finance_low_1000, algo: crr, algo.baseline: max, algo.weight: exp}
      finance_low_1000_bremen: {<<: *finance_low_1000, algo: bremen, algo.horizon: 250, algo.exploration: sample}
      finance_low_1000_mopo: {<<: *finance_low_1000, algo: mopo, algo.uncertainty: aleatoric, algo.horizon: 1, algo.penalty_weight: 0.5}
      finance_medium_100: &finance_medium_100 {env: finance, dataset: medium, dataset.trajectories: 100, algo: bc}
      finance_medium_100_bcq: {<<: *finance_medium_100, algo: bcq, algo.perturbation: 0.1}
      finance_medium_100_plas: {<<: *finance_medium_100, algo: plas, algo.perturbation: 0.5}
      finance_medium_100_cql: {<<: *finance_medium_100, algo: cql, algo.variant: rho, algo.penalty_weight: 10, algo.threshold: 2}
      finance_medium_100_crr: {<<: *finance_medium_100, algo: crr, algo.baseline: mean, algo.weight: binary}
      finance_medium_100_bremen: {<<: *finance_medium_100, algo: bremen, algo.horizon: 250, algo.exploration: static}
      finance_medium_100_mopo: {<<: *finance_medium_100, algo: mopo, algo.uncertainty: aleatoric, algo.horizon: 1, algo.penalty_weight: 0.5}
      finance_medium_1000: &finance_medium_1000 {env: finance, dataset: medium, dataset.trajectories: 1000, algo: bc}
      finance_medium_1000_bcq: {<<: *finance_medium_1000, algo: bcq, algo.perturbation: 0.5}
      finance_medium_1000_plas: {<<: *finance_medium_1000, algo: plas, algo.perturbation: 0.0}
      finance_medium_1000_cql: {<<: *finance_medium_1000, algo: cql, algo.variant: rho, algo.penalty_weight: 10, algo.threshold: 10}
      finance_medium_1000_crr: {<<: *finance_medium_1000, algo: crr, algo.baseline: max, algo.weight: exp}
      finance_medium_1000_bremen: {<<: *finance_medium_1000, algo: bremen, algo.horizon: 1000, algo.exploration: sample}
      finance_medium_1000_mopo: {<<: *finance_medium_1000, algo: mopo, algo.uncertainty: aleatoric, algo.horizon: 5, algo.penalty_weight: 0.5}
      finance_high_100: &finance_high_100 {env: finance, dataset: high, dataset.trajectories: 100, algo: bc}
      finance_high_100_bcq: {<<: *finance_high_100, algo: bcq, algo.perturbation: 0.5}
      finance_high_100_plas: {<<: *finance_high_100, algo: plas, algo.perturbation: 0.0}
      finance_high_100_cql: {<<: *finance_high_100, algo: cql, algo.variant: h, algo.penalty_weight: 5, algo.threshold: 10}
      finance_high_100_crr: {<<: *finance_high_100, algo: crr, algo.baseline: max, algo.weight: exp}
      finance_high_100_bremen: {<<: *finance_high_100, algo: bremen, algo.horizon: 250, algo.exploration: sample}
      finance_high_100_mopo: {<<: *finance_high_100, algo: mopo, algo.uncertainty: aleatoric, algo.horizon: 5, algo.penalty_weight: 0.5}
      finance_high_1000: &finance_high_1000 {env: finance, dataset: high, dataset.trajectories: 1000, algo: bc}
      finance_high_1000_bcq: {<<: *finance_high_1000, algo: bcq, algo.perturbation: 0.5}
      finance_high_1000_plas: {<<: *finance_high_1000, algo: plas, algo.perturbation: 0.2}
      finance_high_1000_cql: {<<: *finance_high_1000, algo: cql, algo.variant: rho, algo.penalty_weight: 10, algo.threshold: -1}
      finance_high_1000_crr: {<<: *finance_high_1000, algo: crr, algo.baseline: mean, algo.weight: exp}
      finance_high_1000_bremen: {<<: *finance_high_1000, algo: bremen, algo.horizon: 250, algo.exploration: sample}
      finance_high_1000_mopo: {<<: *finance_high_1000, algo: mopo, algo.uncertainty: aleatoric, algo.horizon: 1, algo.penalty_weight: 0.5}
      citylearn_neorl_low_100: &citylearn_neorl_low_100 {env: citylearn_neorl, dataset: low, dataset.trajectories: 100, algo: bc}
      citylearn_neorl_low_100_bcq: {<<: *citylearn_neorl_low_100, algo: bcq, algo.perturbation: 0.05}
      citylearn_neorl_low_100_plas: {<<: *citylearn_neorl_low_100, algo: plas, algo.perturbation: 0.0}
      citylearn_neorl_low_100_cql: {<<: *citylearn_neorl_low_100, algo: cql, algo.variant: h, algo.penalty_weight: 10, algo.threshold: 10}
      citylearn_neorl_low_100_crr: {<<: *citylearn_neorl_low_100, algo: crr, algo.baseline: mean, algo.weight: binary}
      citylearn_neorl_low_100_bremen: {<<: *citylearn_neorl_low_100, algo: bremen, algo.horizon: 1000, algo.exploration: static}
      citylearn_neorl_low_100_mopo: {<<: *citylearn_neorl_low_100, algo: mopo, algo.uncertainty: disagreement, algo.horizon: 1, algo.penalty_weight: 5.0}
      citylearn_neorl_low_1000: &citylearn_neorl_low_1000 {env: citylearn_neorl, dataset: low, dataset.trajectories: 1000, algo: bc}
      citylearn_neorl_low_1000_bcq: {<<: *citylearn_neorl_low_1000, algo: bcq, algo.perturbation: 0.2}
      citylearn_neorl_low_1000_plas: {<<: *citylearn_neorl_low_1000, algo: plas, algo.perturbation: 0.05}
      citylearn_neorl_low_1000_cql: {<<: *citylearn_neorl_low_1000, algo: cql, algo.variant: h, algo.penalty_weight: 10, algo.threshold: -1}
      citylearn_neorl_low_1000_crr: {<<: *citylearn_neorl_low_1000, algo: crr, algo.baseline: mean, algo.weight: binary}
      citylearn_neorl_low_1000_bremen: {<<: *citylearn_neorl_low_1000, algo: bremen, algo.horizon: 250, algo.exploration: static}
      citylearn_neorl_low_1000_mopo: {<<: *citylearn_neorl_low_1000, algo: mopo, algo.uncertainty: disagreement, algo.horizon: 1, algo.penalty_weight: 2.0}
      citylearn_neorl_low_10000: &citylearn_neorl_low_10000 {env: citylearn_neorl, dataset: low, dataset.trajectories: 10000, algo: bc}
      citylearn_neorl_low_10000_bcq: {<<: *citylearn_neorl_low_10000, algo: bcq, algo.perturbation: 0.1}
      citylearn_neorl_low_10000_plas: {<<: *citylearn_neorl_low_10000, algo: plas, algo.perturbation: 0.1}
      citylearn_neorl_low_10000_cql: {<<: *citylearn_neorl_low_10000, algo: cql, algo.variant: h, algo.penalty_weight: 10, algo.threshold: -1}
      citylearn_neorl_low_10000_crr: {<<: *citylearn_neorl_low_10000, algo: crr, algo.baseline: mean, algo.weight: exp}
      citylearn_neorl_low_10000_bremen: {<<: *citylearn_neorl_low_10000, algo: bremen, algo.horizon: 1000, algo.exploration: sample}
      citylearn_neorl_low_10000_mopo: {<<: *citylearn_neorl_low_10000, algo: mopo, algo.uncertainty: aleatoric, algo.horizon: 5, algo.penalty_weight: 1.0}
      citylearn_neorl_medium_100: &citylearn_neorl_medium_100 {env: citylearn_neorl, dataset: medium, dataset.trajectories: 100, algo: bc}
      citylearn_neorl_medium_100_bcq: {<<: *citylearn_neorl_medium_100, algo: bcq, algo.perturbation: 0.2}
      citylearn_neorl_medium_100_plas: {<<: *citylearn_neorl_medium_100, algo: plas, algo.perturbation: 0.05}
      citylearn_neorl_medium_100_cql: {<<: *citylearn_neorl_medium_100, algo: cql, algo.variant: rho, algo.penalty_weight: 10, algo.threshold: 10}
      citylearn_neorl_medium_100_crr: {<<: *citylearn_neorl_medium_100, algo: crr, algo.baseline: mean, algo.weight: exp}
      citylearn_neorl_medium_100_bremen: {<<: *citylearn_neorl_medium_100, algo: bremen, algo.horizon: 250, algo.exploration: static}
      citylearn_neorl_medium_100_mopo: {<<: *citylearn_neorl_medium_100, algo: mopo, algo.uncertainty: disagreement, algo.horizon: 5, algo.penalty_weight: 0.5}
      citylearn_neorl_medium_1000: &citylearn_neorl_medium_1000 {env: citylearn_neorl, dataset: medium, dataset.trajectories: 1000, algo: bc}
      citylearn_neorl_medium_1000_bcq: {<<: *citylearn_neorl_medium_1000, algo: bcq, algo.perturbation: 0.2}
      citylearn_neorl_medium_1000_plas: {<<: *citylearn_neorl_medium_1000, algo: plas, algo.perturbation: 0.0}
      citylearn_neorl_medium_1000_cql: {<<: *citylearn_neorl_medium_1000, algo: cql, algo.variant: h, algo.penalty_weight: 10, algo.threshold: 2}
      citylearn_neorl_medium_1000_crr: {<<: *citylearn_neorl_medium_1000, algo: crr, algo.baseline: max, algo.weight: binary}
      citylearn_neorl_medium_1000_bremen: {<<: *citylearn_neorl_medium_1000, algo: bremen, algo.horizon: 1000, algo.exploration: sample}
      citylearn_neorl_medium_1000_mopo: {<<: *citylearn_neorl_medium_1000, algo: mopo, algo.uncertainty: aleatoric, algo.horizon: 1, algo.penalty_weight: 0.5}
      citylearn_neorl_medium_10000: &citylearn_neorl_medium_10000 {env: citylearn_neorl, dataset: medium, dataset.trajectories: 10000, algo: bc}
      citylearn_neorl_medium_10000_bcq: {<<: *citylearn_neorl_medium_10000, algo: bcq, algo.perturbation: 0.05}
      citylearn_neorl_medium_10000_plas: {<<: *citylearn_neorl_medium_10000, algo: plas, algo.perturbation: 0.1}
      citylearn_neorl_medium_10000_cql: {<<: *citylearn_neorl_medium_10000, algo: cql, algo.variant: h, algo.penalty_weight: 10, algo.threshold: 10}
      citylearn_neorl_medium_10000_crr: {<<: *citylearn_neorl_medium_10000, algo: crr, algo.baseline: max, algo.weight: exp}
      citylearn_neorl_medium_10000_bremen: {<<: *citylearn_neorl_medium_10000, algo: bremen, algo.horizon: 250, algo.exploration: static}
      citylearn_neorl_medium_10000_mopo: {<<: *citylearn_neorl_medium_10000, algo: mopo, algo.uncertainty: aleatoric, algo.horizon: 1, algo.penalty_weight: 5.0}
      citylearn_neorl_high_100: &citylearn_neorl_high_100 {env: citylearn_neorl, dataset: high, dataset.trajectories: 100, algo: bc}
      citylearn_neorl_high_100_bcq: {<<: *citylearn_neorl_high_100, algo: bcq, algo.perturbation: 0.05}
      citylearn_neorl_high_100_plas: {<<: *citylearn_neorl_high_100, algo: plas, algo.perturbation: 0.0}
      citylearn_neorl_high_100_cql: {<<: *citylearn_neorl_high_100, algo: cql, algo.variant: rho, algo.penalty_weight: 10, algo.threshold: 2}
      citylearn_neorl_high_100_crr: {<<: *citylearn_neorl_high_100, algo: crr, algo.baseline: mean, algo.weight: exp}
      citylearn_neorl_high_100_bremen: {<<: *citylearn_neorl_high_100, algo: bremen, algo.horizon: 250, algo.exploration: static}
      citylearn_neorl_high_100_mopo: {<<: *citylearn_neorl_high_100, algo: mopo, algo.uncertainty: disagreement, algo.horizon: 5, algo.penalty_weight: 0.5}
      citylearn_neorl_high_1000: &citylearn_neorl_high_1000 {env: citylearn_neorl, dataset: high, dataset.trajectories: 1000, algo: bc}
      citylearn_neorl_high_1000_bcq: {<<: *citylearn_neorl_high_1000, algo: bcq, algo.perturbation: 0.1}
      citylearn_neorl_high_1000_plas: {<<: *citylearn_neorl_high_1000, algo: plas, algo.perturbation: 0.0}
      citylearn_neorl_high_1000_cql: {<<: *citylearn_neorl_high_1000, algo: cql, algo.variant: h, algo.penalty_weight: 10, algo.threshold: 10}
      citylearn_neorl_high_1000_crr: {<<: *citylearn_neorl_high_1000, algo: crr, algo.baseline: mean, algo.weight: exp}
      citylearn_neorl_high_1000_bremen: {<<: *citylearn_neorl_high_1000, algo: bremen, algo.horizon: 250, algo.exploration: static}
      citylearn_neorl_high_1000_mopo: {<<: *citylearn_neorl_high_1000, algo: mopo, algo.uncertainty: aleatoric, algo.horizon: 5, algo.penalty_weight: 1.0}
      citylearn_neorl_high_10000: &citylearn_neorl_high_10000 {env: citylearn_neorl, dataset: high, dataset.trajectories: 10000, algo: bc}
      citylearn_neorl_high_10000_bcq: {<<: *citylearn_neorl_high_10000, algo: bcq, algo.perturbation: 0.05}
      citylearn_neorl_high_10000_plas: {<<: *citylearn_neorl_high_10000, algo: plas, algo.perturbation: 0.0}
      citylearn_neorl_high_10000_cql: {<<: *citylearn_neorl_high_10000, algo: cql, algo.variant: h, algo.penalty_weight: 10, algo.threshold: 2}
      citylearn_neorl_high_10000_crr: {<<: *citylearn_neorl_high_10000, algo: crr, algo.baseline: mean, algo.weight: exp}
      citylearn_neorl_high_10000_bremen: {<<: *citylearn_neorl_high_10000, algo: bremen, algo.horizon: 250, algo.exploration: static}
      citylearn_neorl_high_10000_mopo: {<<: *citylearn_neorl_high_10000, algo: mopo, algo.uncertainty: aleatoric, algo.horizon: 5, algo.penalty_weight: 5.0}
