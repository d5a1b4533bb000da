# Really learns, in minutes on two cores.
name: laptop
transitions: {small: 30000, large: 100000}
behaviour:
  points: 30
  buffer: {small: 50000, large: 100000}
discrete:
  hidden: [64, 64]
  lr: 1.0e-3
  steps: {small: 10000, large: 40000}
evaluation: {points: 10, episodes: 10}
