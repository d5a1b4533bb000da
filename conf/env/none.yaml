# No simulator: policies are trained but not played.
name: none
discount: 0.99
scale: small
edges: 100
