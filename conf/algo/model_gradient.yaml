# Its models are trained once for each dataset and seed.
defaults: [/model/world@world, /model/clone@clone, _self_]
name: model_gradient
steps: ${algo.by_budget.${budget.name}.steps}  # imagined; fewer on a log of under 100,000 steps

# Static: trials that differ here train in separate packs.
hidden: ${budget.continuous.hidden}
episodes: ${algo.by_budget.${budget.name}.episodes}  # imagined side by side
window: auto  # the steps through which an amount's gradient flows
cloning_steps: ${algo.by_budget.${budget.name}.cloning_steps}  # before the first imagined step

# Per member: these can vary within a pack.
lr: 1.5e-3
discount: 0.97
caution: 5.0  # the cost of a step outside the log, in usual deviations of the reward
pessimism: 0.5  # standard deviations among the networks, taken off their mean
foresight: 1.0  # for amounts, the share of the gradient from beyond the window that counts

by_budget:
  laptop: {steps: 10000, episodes: 40, cloning_steps: 500}
  paper: {steps: 40000, episodes: 256, cloning_steps: 2000}
  smoke: {steps: 40, episodes: 8, cloning_steps: 8}
