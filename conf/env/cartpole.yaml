name: cartpole
family: control
discount: 0.95
