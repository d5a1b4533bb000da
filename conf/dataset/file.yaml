# Your own data.
name: file
path: ???
acting: argmax  # a policy for deployment should not throw dice
loss: squared  # so that a rare disaster counts in full
spare_ends: true  # see algo/mopo.yaml
test_path: null  # a separate test set, in place of held-out episodes

# How to read it, where the file does not say. See docs/logs.md.
columns: {}  # such as dataset.columns.reward=profit
action_labels: null
action_low: null
action_high: null
action_kind: null
time_limit: null
ends: null
decimal: null
encoding: null
history: null
missing: null
dates: null
outliers: null
spellings: null
sheet: null
