name: space_invaders
family: minatar
discount: 0.99
