"""One class for each kind of task: how it is planned, what it costs, and how a pack of it runs."""

# In the order in which their waves run, with what the progress bars call their tasks.
STAGES = {
    "behaviour": "behaviour policies",
    "dataset": "datasets",
    "model": "models",
    "trial": "trials",
    "play": "rescored trials",
    "estimate": "estimates",
    "checkup": "checkup",
}
