defaults:
  - model/dynamics@estimators.dynamics
  - model/world@estimators.world
  - model/clone@estimators.clone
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
rescale_rewards: true  # by a power of ten, if a typical one is under 0.1 or over 10
follow_horizon: true  # with env=none, the discount and the target networks follow the log's episodes
form: safe  # or paper: algorithms as published, without what holds them to a narrow dataset
unfit: refuse  # or skip, an algorithm that cannot handle the dataset's kind of action

budget:
  discrete:
    steps: ${oc.select:budget.${env.family}.steps,${budget.control.steps}}

env:
  termination: learned  # how model rollouts know that an episode is over
  random_scales: true  # whether random play shows the range of the observations
  level_noise: 0.2  # the share of noisy steps in the low, medium and high datasets

dataset:
  seed: 0
  transitions: ${budget.${env.family}.transitions}
  expert: best  # of the online run's checkpoints, or last
  held_out: 0.1  # the share of episodes kept from training, where there is no test set
  counter: auto  # of state-action pairs: exact, hyperloglog, or auto (exact up to 2 GiB of pairs)
  edges: null  # per axis of the coverage grid: 100 with discrete actions, 10 with real ones
  acting: sample  # how cloned discrete policies act
  loss: huber  # of their values, or squared

# The online run that makes the data, and against which TQ and SACo are measured.
behaviour:
  steps: ${dataset.transitions}
  points: ${budget.behaviour.points}
  episodes: ${budget.behaviour.episodes}
  # Whether it scales observations and rewards by those of a short random rollout.
  normalize: ${env.random_scales}
  policies: []  # files of trained policies, to use in place of an online run
  dqn:
    hidden: ${budget.discrete.hidden}
    batch_size: 32
    lr: ${budget.discrete.lr}
    discount: ${env.discount}
    target_period: 100
    buffer: ${budget.${env.family}.buffer}
    warm_up: 33
    final_epsilon: 0.01
    epsilon_updates: ${oc.select:budget.${env.family}.epsilon_updates,1000}
  sac:
    hidden: ${budget.behaviour.hidden}
    critic_hidden: ${budget.behaviour.hidden}
    batch_size: ${budget.continuous.batch_size}
    actor_lr: ${budget.continuous.lr}
    critic_lr: ${budget.continuous.lr}
    discount: ${env.discount}
    target_rate: ${budget.continuous.target_rate}
    buffer: ${budget.${env.family}.buffer}
    warm_up: ${budget.behaviour.warm_up}

evaluation:
  points: ${budget.${env.family}.points}
  episodes: ${budget.episodes}
  final_episodes: ${evaluation.episodes}
  snapshots: 3  # earlier policies to keep, from a half, a quarter, ... of training

# Estimates of each policy from the data alone.
ope: []  # any of fqe, wis, model, distance, selector, or one of your own
estimators:
  seeds: [0]
  discount: ${env.discount}
  rollouts: ${budget.estimators.rollouts}  # in the model
  horizon: ${budget.estimators.horizon}  # caps those rollouts; null plays whole episodes
  fqe:
    hidden: ${budget.fqe.hidden}
    batch_size: ${budget.fqe.batch_size}
    target_period: ${budget.fqe.target_period}
    least_refreshes: ${budget.fqe.least_refreshes}
    refreshes: ${budget.fqe.refreshes}  # null sets them from the discount
    lr: ${budget.fqe.lr}
  density:
    steps: ${budget.density.steps}  # at most
    hidden: ${budget.density.hidden}
    batch_size: ${budget.continuous.batch_size}
    epochs: 50
    validate_every: ${budget.density.validate_every}
    lr: ${budget.continuous.lr}
  dynamics: {noise_weighting: 0.5}

# How the sweep runs. None of these is part of a trial's identity.
out: runs/default
store: runs/store
device: auto  # or cpu, cuda
dry_run: false
search: {samples: 20, seed: 0}  # for settings that are given as an interval(low,high)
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
