# Any gymnasium task. Pass arguments to it with +env.<argument>=<value>.
name: gymnasium
id: ???
discount: 0.99
scale: small  # which of the budget's sizes applies: small or large
edges: 100  # per dimension of the grid on which coverage is counted
