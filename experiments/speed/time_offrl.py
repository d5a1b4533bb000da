"""One case in offrl at budget=paper, and the limit that this machine sets for it."""

import logging

import numpy as np
import torch
from hydra import compose, initialize_config_dir
from omegaconf import OmegaConf
from timing import CASES, answer, arrays, request, seconds_each, timed
from torch.utils.flop_counter import FlopCounterMode

from offrl import Box, Dataset, Discrete
from offrl.algos import ALGORITHMS
from offrl.evaluate.fqe import fqe_run
from offrl.nn import Members, products
from offrl.runs.config.app import CONF
from offrl.runs.jobs.devices import tune_cpu
from offrl.training.logged import RAW, LoggedData
from offrl.training.loop import Run

logging.disable(logging.WARNING)
asked = request()
tune_cpu(asked["threads"])
case, size, device = asked["case"], asked["pack"], asked["device"]
obs_dim, choices = asked.get("shape") or CASES[case][:2]
discrete = case == "discrete_cql"
space = Discrete(tuple(range(choices))) if discrete else Box((-1,) * choices, (1,) * choices)
dataset = Dataset.from_arrays(*arrays(obs_dim, choices, discrete), action_space=space)
with initialize_config_dir(str(CONF), version_base="1.3"):
    overrides = [
        "budget=paper",
        "env=halfcheetah" * (not discrete),
        f"algo={case}" * (case != "fqe"),
    ]
    config = OmegaConf.to_container(compose("config", list(filter(None, overrides))), resolve=True)

members = Members(range(size), device)
if case == "fqe":
    given = [np.zeros((len(dataset.observations), choices), np.float32)] * size
    run = fqe_run(dataset, given, members, config["estimators"]["fqe"], 0.99, RAW)
else:
    agent = ALGORITHMS[case].build([config["algo"]] * size, dataset.spec, members)
    run = Run(agent, LoggedData([dataset] * size, members), marks=[10**9])
learner, period, fewer = run.learner, run.learner.refresh_every, 1
if period:
    # MOPO's rollouts are timed apart, on a share of them, and spread over the updates that follow.
    learner.refresh_every, fewer = None, 1 if device == "cuda" else 25
    object.__setattr__(learner.cfg, "rollouts", learner.cfg.rollouts // fewer)


def refresh():
    learner.refresh(run.data)


seconds = timed(run.advance, asked)
if period:
    seconds += seconds_each(refresh, device, 0) * fewer / period


def arithmetic(work):
    """torch counts only its own products, so ours are sent that way for the count."""
    quick, products._OneByOne.apply = (
        products._OneByOne.apply,
        lambda x, w, b: torch.baddbmm(b, x, w),
    )
    with FlopCounterMode(display=False) as counter:
        work()
    products._OneByOne.apply = quick
    return counter.get_total_flops()


def limit():
    """The slower of the products at the best rate seen here, and one pass over the state."""
    flops = arithmetic(run.eager_update) + (arithmetic(refresh) * fewer / period if period else 0)
    side = 4096 if device == "cuda" else 1024
    square, large = torch.ones(1, side, side, device=device), torch.ones(2**25, device=device)
    product, copy = lambda: products.affine(square, square, square[:, :1]), lambda: large.mul_(1)
    fastest = [min(seconds_each(work, device, 0.05) for _ in range(5)) for work in (product, copy)]
    state = (
        sum(each.nbytes for name, each in learner.state_dict().items() if "optimizer" in name)
        * 3
        / 2
    )
    return size / max(flops / (2 * side**3) * fastest[0], state / large.nbytes * fastest[1])


answer(size / seconds, asked, limit=limit())
