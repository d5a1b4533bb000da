"""One case in d3rlpy, at the same sizes as ours. It runs in d3rlpy's own environment."""

import d3rlpy
import torch
from timing import CASES, answer, arrays, request, timed

asked = request()
torch.set_num_threads(asked["threads"])
case, device = asked["case"], f"{asked['device']}:0"
obs, actions, rewards, ends = arrays(*CASES[case].shape, CASES[case].discrete)
dataset = d3rlpy.dataset.MDPDataset(obs, actions, rewards, ends.astype("float32"))
layers, common = d3rlpy.models.VectorEncoderFactory, {"compile_graph": asked.get("compile", False)}
actor_critic = {
    "actor_encoder_factory": layers([256] * 2),
    "critic_encoder_factory": layers([256] * 2),
}
actor_critic |= common | {"batch_size": 256}

if CASES[case].discrete:
    config = d3rlpy.algos.DiscreteCQLConfig(
        batch_size=128,
        alpha=0.1,
        target_update_interval=100,
        encoder_factory=layers([64] * 2 if case == "small" else [256] * 3),
        **common,
    )
    algo = config.create(device)
elif case == "cql":
    # A multiplier that learns would cost it a second pass over the sampled actions.
    algo = d3rlpy.algos.CQLConfig(alpha_learning_rate=0, **actor_critic).create(device)
elif case in ("iql", "td3_bc"):
    kind = d3rlpy.algos.IQLConfig if case == "iql" else d3rlpy.algos.TD3PlusBCConfig
    parts = ["actor", "critic", *["value"] * (case == "iql")]
    sizes = {f"{part}_encoder_factory": layers([128] * 2) for part in parts}
    algo = kind(**sizes, **common, batch_size=128).create(device)
else:
    # It has no MOPO, so SAC stands in: MOPO's update without its rollouts.
    algo = d3rlpy.algos.SACConfig(**actor_critic).create(device)
algo.build_with_dataset(dataset)
if case == "fqe":
    config = d3rlpy.ope.FQEConfig(batch_size=256, encoder_factory=layers([1024] * 4))
    algo = d3rlpy.ope.FQE(algo, config, device)
    algo.build_with_dataset(dataset)
# The body of its `fit`, without the logging.
answer(1 / timed(lambda: algo.update(dataset.sample_transition_batch(algo.batch_size)), asked))
