name: breakout
family: minatar
discount: 0.99
