# The published widths and steps.
name: paper
episodes: 10
trajectories: 1000
behaviour: {points: 500, episodes: 10, warm_up: 10000, hidden: [256, 256]}

# By the environment's family. `steps` is for discrete algorithms, and `points` counts evaluations.
control: {transitions: 100000, buffer: 50000, steps: 500000, points: 500}
minigrid: {transitions: 100000, buffer: 50000, steps: 500000, points: 500}
minatar: {transitions: 2000000, buffer: 500000, steps: 10000000, points: 500}
pendulum: {transitions: 100000, buffer: 1000000, points: 20}
mujoco: {transitions: 2000000, buffer: 1000000, points: 20}
industrial: {transitions: 1000000, buffer: 1000000, points: 20, model_hidden: [1024, 1024, 1024, 1024]}

discrete: {hidden: [256, 256, 256], lr: 1.0e-4}
continuous: {hidden: [256, 256], batch_size: 256, lr: 3.0e-4, slow_lr: 1.0e-4, target_rate: 0.005, steps: 200000}
dynamics: {steps: 2000000, hidden: [256, 256, 256, 256], batch_size: 256, ensemble: 7, elites: 5, validate_every: 400, lr: 1.0e-3, noise_weighting: 0}
neorl: {behaviour_episodes: 100, final_episodes: 1000}

estimators: {rollouts: 256, horizon: null}
fqe: {hidden: [1024, 1024, 1024, 1024], batch_size: 256, target_period: 100, least_refreshes: 2500, refreshes: null, lr: 1.0e-4}
world: {steps: 50000, hidden: [256, 256, 256], batch_size: 512, validate_every: 200}
clone: {steps: 50000, hidden: [256, 256]}
density: {hidden: [256, 256], steps: 1000000, validate_every: 200}
