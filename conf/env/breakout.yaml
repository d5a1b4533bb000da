name: breakout
discount: 0.99
scale: large
edges: 100
