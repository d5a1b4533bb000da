# No simulator: policies are trained but not played.
name: none
family: control
discount: auto  # 0.99, or more where the log's episodes are long
