name: dynamic_obstacles
family: minigrid
discount: 0.95
