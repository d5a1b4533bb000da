name: dynamic_obstacles
discount: 0.95
scale: small
edges: 100
