name: halfcheetah
family: mujoco
discount: 0.99
termination: never
random_scales: false
