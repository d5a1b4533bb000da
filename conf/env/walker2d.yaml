name: walker2d
family: mujoco
discount: 0.99
termination: walker2d
random_scales: false
