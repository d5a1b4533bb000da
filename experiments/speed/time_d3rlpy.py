"""One case in d3rlpy. It runs in d3rlpy's own environment."""

import d3rlpy
from timing import answer, arrays, request

asked = request()
obs, actions, rewards, ends = arrays(4, 2, discrete=True)
dataset = d3rlpy.dataset.MDPDataset(obs, actions, rewards, ends.astype("float32"))
config = d3rlpy.algos.DiscreteCQLConfig(
    batch_size=128,
    learning_rate=1e-4,
    alpha=0.1,
    target_update_interval=100,
    encoder_factory=d3rlpy.models.VectorEncoderFactory([256] * 3, activation="relu"),
    compile_graph=asked.get("compile", False),
)
algo = config.create(device="cuda:0" if asked["device"] == "cuda" else "cpu:0")
algo.build_with_dataset(dataset)
# The body of its `fit`, without the logging.
answer(lambda: algo.update(dataset.sample_transition_batch(config.batch_size)), 1, asked)
