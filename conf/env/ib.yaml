name: ib
family: industrial
discount: 0.99
termination: never
max_episode_steps: null
level_noise: 0.0  # NeoRL's data for this task has none
setpoint: 70
