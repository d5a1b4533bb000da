name: finance
family: industrial
discount: 0.99
termination: never
max_episode_steps: null
data: null  # a table of prices, in place of the download
