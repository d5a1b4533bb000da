"""A policy as an ONNX model: raw observations in, the user's own actions out."""

import json
import logging
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper
from torch import Tensor, nn

from offrl.data.spaces import Box, Discrete
from offrl.files import atomic
from offrl.nn import Categorical
from offrl.policy.acting import Policy


class _Deployed(nn.Module):
    def __init__(self, policy: Policy) -> None:
        super().__init__()
        self.agent, self.space = policy.agent, policy.spec.actions

    def forward(self, obs: Tensor) -> tuple[Tensor, ...]:
        choice = self.agent.on_raw(obs[None])
        if isinstance(choice, Categorical):
            gumbel = -(-torch.rand_like(choice.logits).log()).log()
            return (choice.logits + gumbel).argmax(-1)[0], choice.probs[0]
        if isinstance(self.space, Box):
            low, high = torch.tensor(self.space.low), torch.tensor(self.space.high)
            action = (low + high) / 2 + choice.mode[0] * (high - low) / 2
            return (torch.minimum(torch.maximum(action, low), high),)
        return (choice.mode[0],)


def export_onnx(policy: Policy, path: Path) -> None:
    """The input is `observation` [n, D]. The output is `action`, followed for a policy that
    samples by the `probabilities` from which it was drawn."""
    deployed, example = _Deployed(policy).eval(), torch.zeros(3, policy.spec.obs_dim)
    space = policy.spec.actions
    names = ["position" if isinstance(space, Discrete) else "action", "probabilities"]
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"), torch.no_grad():
        program: Any = torch.onnx.export(
            deployed,
            (example,),
            input_names=["observation"],
            output_names=names[: len(deployed(example))],
            dynamic_shapes=({0: torch.export.Dim("n")},),
            dynamo=True,
            verbose=False,
        )
    model = program.model_proto
    if isinstance(space, Discrete):
        _answer_in_labels(model, space)
    for node in model.graph.node:
        del node.metadata_props[:]  # stack traces, with the paths of this installation
    described = {"observation_names": policy.observation_names, "actions": space.to_json()}
    helper.set_model_props(model, {key: json.dumps(value) for key, value in described.items()})
    with atomic(path) as scratch:
        scratch.write_bytes(model.SerializeToString())


def _answer_in_labels(model: onnx.ModelProto, space: Discrete) -> None:
    """torch has no tensors of text, so this last step is added by hand."""
    labels = np.array(space.labels)
    table = numpy_helper.from_array(
        labels.astype(object) if labels.dtype.kind == "U" else labels, "labels"
    )
    model.graph.initializer.append(table)
    model.graph.node.append(helper.make_node("Gather", ["labels", "position"], ["action"]))
    model.graph.output[0].CopyFrom(helper.make_tensor_value_info("action", table.data_type, ["n"]))
