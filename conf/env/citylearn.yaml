name: citylearn
family: industrial
discount: 0.99
termination: never
max_episode_steps: null
data: null  # a folder, in place of the download
zones: [1, 2, 3, 4, 5]
clip: false
