# Seconds, for tests. Nothing is learned.
name: smoke
episodes: 2
trajectories: 4
behaviour: {points: 2, episodes: 2, warm_up: 500, hidden: [32]}

# By the environment's family. `steps` is for discrete algorithms, and `points` counts evaluations.
control: {transitions: 600, buffer: 500, steps: 40, points: 2}
minigrid: ${budget.control}
minatar: ${budget.control}
pendulum: ${budget.control}
mujoco: {transitions: 1000, buffer: 500, points: 2}
industrial: {transitions: 2600, buffer: 500, points: 1}

discrete: {hidden: [32], lr: 1.0e-3}
continuous: {hidden: [32], batch_size: 32, lr: 1.0e-3, slow_lr: 1.0e-3, target_rate: 0.01, steps: 40}
dynamics: {steps: 40, hidden: [32], batch_size: 32, ensemble: 3, elites: 2, validate_every: 8, lr: 1.0e-3, noise_weighting: 0.5}
neorl: {behaviour_episodes: 2, final_episodes: 2}

estimators: {rollouts: 4, horizon: 10}
fqe: {hidden: [32], batch_size: 32, target_period: 2, least_refreshes: 10, refreshes: 10, lr: 1.0e-3}
world: {steps: 20, hidden: [16], batch_size: 32, validate_every: 5}
clone: {steps: 20, hidden: [16]}
density: {hidden: [32], steps: 20, validate_every: 5}
