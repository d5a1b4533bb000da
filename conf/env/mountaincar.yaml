name: mountaincar
family: control
discount: 0.99
