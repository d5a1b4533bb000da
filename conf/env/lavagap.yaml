name: lavagap
family: minigrid
discount: 0.95
