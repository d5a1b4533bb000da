# Any gymnasium task. Pass arguments to it with +env.<argument>=<value>.
name: gymnasium
id: ???
family: control  # whose sizes in the budget apply
discount: 0.99
