# No simulator: policies are trained but not played.
name: none
family: control
discount: 0.99
