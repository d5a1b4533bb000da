# Really learns, in minutes on two cores.
name: laptop
episodes: 10
trajectories: 100
behaviour: {points: 30, episodes: 10, warm_up: 1000, hidden: [64, 64]}

# By the environment's family. `steps` is for discrete algorithms, and `points` counts evaluations.
control: {transitions: 30000, buffer: 50000, steps: 10000, points: 10}
minigrid: {transitions: 60000, buffer: 50000, steps: 10000, points: 5, epsilon_updates: 15000}
minatar: {transitions: 100000, buffer: 100000, steps: 30000, points: 10, epsilon_updates: 15000}
pendulum: {transitions: 12000, buffer: 1000000, points: 8}
mujoco: {transitions: 100000, buffer: 1000000, points: 4}
industrial: {transitions: 30000, buffer: 1000000, points: 4}

discrete: {hidden: [64, 64], lr: 1.0e-3}
continuous: {hidden: [128, 128], batch_size: 128, lr: 1.0e-3, slow_lr: 1.0e-3, target_rate: 0.01, steps: 12000}
dynamics: {steps: 8000, hidden: [64, 64, 64], batch_size: 128, ensemble: 5, elites: 4, validate_every: 250, lr: 3.0e-3, noise_weighting: 0.5}
neorl: {behaviour_episodes: 10, final_episodes: 25}

estimators: {rollouts: 64, horizon: null}
fqe: {hidden: [64, 64], batch_size: 128, target_period: 10, least_refreshes: 200, refreshes: null, lr: 1.0e-3}
world: {steps: 7000, hidden: [64, 64, 64], batch_size: 192, validate_every: 100}
clone: {steps: 10000, hidden: [128, 128]}
density: {hidden: [64, 64], steps: 2000, validate_every: 100}
