name: hopper
family: mujoco
discount: 0.99
termination: hopper
random_scales: false
