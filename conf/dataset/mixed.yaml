# The start of the random dataset, then the end of the expert one.
name: mixed
random_share: 0.8
