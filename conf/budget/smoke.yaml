# Seconds, for tests. Nothing is learned.
name: smoke
transitions: {small: 600, large: 600}
behaviour:
  points: 2
  buffer: {small: 500, large: 500}
discrete:
  hidden: [32]
  lr: 1.0e-3
  steps: {small: 40, large: 40}
evaluation: {points: 2, episodes: 2}
