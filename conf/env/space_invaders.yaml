name: space_invaders
discount: 0.99
scale: large
edges: 100
