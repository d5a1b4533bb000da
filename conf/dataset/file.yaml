# Your own data.
name: file
path: ???
