# The published widths and steps.
name: paper
transitions: {small: 100000, large: 2000000}
behaviour:
  points: 500
  buffer: {small: 50000, large: 500000}
discrete:
  hidden: [256, 256, 256]
  lr: 1.0e-4
  steps: {small: 500000, large: 10000000}
evaluation: {points: 500, episodes: 10}
