name: mountaincar
discount: 0.99
scale: small
edges: 100
