name: pendulum
family: pendulum
discount: 0.99
termination: never
