# Your own data.
name: file
path: ???
acting: argmax  # a policy for deployment should not throw dice
