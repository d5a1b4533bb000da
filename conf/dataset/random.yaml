# Uniform actions.
name: random
