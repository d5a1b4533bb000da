defaults:
  - _self_
  - env: cartpole
  - dataset: replay
  - algo: discrete_cql
  - budget: laptop
  - cluster: local
  - sweep: null
  - override hydra/sweeper: packs
  - override hydra/job_logging: none
  - override hydra/hydra_logging: none

# What a trial is. Any of these can be swept.
seed: 0
steps: ${algo.steps}
time_limits: bootstrap  # or terminal, which treats a time limit as the end of the task
normalize_observations: true

dataset:
  seed: 0
  transitions: ${budget.transitions.${env.scale}}
  counter: auto  # of state-action pairs: exact, hyperloglog, or auto (exact up to 2 GiB of pairs)
  edges: ${env.edges}

# The online run that makes the data, and against which TQ and SACo are measured.
behaviour:
  steps: ${dataset.transitions}
  points: ${budget.behaviour.points}
  episodes: ${budget.evaluation.episodes}
  dqn:
    hidden: ${budget.discrete.hidden}
    batch_size: 32
    lr: ${budget.discrete.lr}
    discount: ${env.discount}
    target_period: 100
    buffer: ${budget.behaviour.buffer.${env.scale}}
    warm_up: 33
    final_epsilon: 0.01
    epsilon_updates: 1000

evaluation:
  points: ${budget.evaluation.points}
  episodes: ${budget.evaluation.episodes}
  final_episodes: ${evaluation.episodes}

# How the sweep runs. None of these changes a result.
out: runs/default
store: runs/store
device: auto  # or cpu, cuda
dry_run: false
pack: null  # the file of one pack, to run it alone
wandb:
  mode: disabled  # or offline, online
  project: offrl
  entity: null

hydra:
  output_subdir: null
  sweep:
    dir: ${out}/jobs
    subdir: .
  job:
    name: offrl
    chdir: false
  help:
    template: |
      Train one trial, or a sweep of them: offrl train env=cartpole algo=dqn,discrete_cql seed=0,1

      Choose from these groups with group=option:

      $APP_CONFIG_GROUPS
      Set any of these values with key=value. A comma sweeps it.

      $CONFIG
