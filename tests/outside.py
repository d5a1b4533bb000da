"""Classes that a user might write, for `target: tests.outside:Name`."""

from dataclasses import dataclass

import numpy as np

import offrl
from offrl.collect.schemes import Expert, Made
from offrl.data.dataset import concatenate
from offrl.evaluate.answers import answers
from offrl.evaluate.base import ModelRequest
from offrl.models.density import DensityLearner


@dataclass(frozen=True)
class Repeated(offrl.Scheme):
    transitions: int
    times: int

    def inputs(self):
        return {"expert": Expert(self.transitions)}

    def make(self, run, inputs):
        return Made(concatenate([inputs["expert"]] * self.times))


@dataclass(frozen=True)
class Leftward(offrl.Estimator):
    """How often a candidate takes the first action."""

    scale: float
    clone: dict
    higher_is_better = False

    def models(self, facts):
        return {"clone": ModelRequest(DensityLearner, self.clone, "all")}

    def estimate(self, problem, candidates):
        assert problem.models["clone"].discrete
        for candidate in candidates:
            share = answers(candidate, problem.test)[:, 0].mean(dtype=np.float32)
            yield offrl.Estimate(offrl.Interval(self.scale * share), "high", "it is counted")
