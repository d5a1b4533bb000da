"""A policy as an ONNX model: raw observations in, the user's own actions out."""

import copy
import json
import logging
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from onnx import TensorProto, helper, numpy_helper
from torch import Tensor, nn

from offrl.data.features import Feature, Features
from offrl.data.spaces import Box, Discrete
from offrl.errors import OffrlError
from offrl.files import atomic
from offrl.nn import Categorical, Stream
from offrl.policy.acting import Policy
from offrl.policy.rows import UNKNOWN, vocabulary

_ML = "ai.onnx.ml"
_OPSET, _IR_VERSION = 18, 8  # onnxruntime reads these from 1.14 on


class _Dice(Stream):
    """Leaves the draws to the runtime."""

    def uniform(self, *shape: int) -> Tensor:
        return torch.rand_like(self.state.new_zeros(1, *shape)).clamp(1e-7, 1 - 1e-7)

    def normal(self, *shape: int) -> Tensor:
        return torch.randn_like(self.state.new_zeros(1, *shape))


class _Deployed(nn.Module):
    def __init__(self, policy: Policy) -> None:
        super().__init__()
        self.agent, self.codes, self.spec = policy.agent, policy.codes, policy.spec

    def forward(self, obs: Tensor, memory: Tensor | None = None) -> dict[str, Tensor]:
        agent, space = self.agent, self.spec.actions
        codes, refused = self.codes(obs.double())
        valid, codes = ~refused.any(-1), torch.where(refused, 0, codes)
        if self.spec.features:
            past = None if memory is None else memory.unflatten(-1, (self.spec.history, -1))
            codes = agent.encoder(codes, past)
        if self.spec.masked:
            valid = valid & (codes[:, -space.size :].sum(-1) > 0)
        choice = agent.on_raw(codes[None])
        taken = choice.sample(_Dice(codes))[0]
        answer = {"position": taken}
        if isinstance(space, Box):
            low, high = (
                torch.tensor(each, dtype=torch.float64) for each in (space.low, space.high)
            )
            action = (low + high) / 2 + taken * (high - low) / 2
            if space.whole:
                action = torch.where(torch.tensor(space.whole), action.round(), action)
            action = torch.minimum(torch.maximum(action, low), high)
            taken = ((2 * action - low - high) / torch.where(high > low, high - low, 2)).float()
            whole = space.whole and all(space.whole)
            answer = {
                "action": action.long()
                if whole
                else torch.where(valid[:, None], action.float(), torch.nan)
            }
        if isinstance(choice, Categorical):
            answer["probabilities"] = choice.probs[0]
        answer["valid"] = valid
        if memory is not None:
            answer["next_memory"] = agent.encoder.memory(codes, taken).flatten(-2)
        return answer


def export_onnx(policy: Policy, path: Path) -> None:
    """docs/python.md lists its inputs and outputs."""
    spec, features = policy.spec, policy.features
    in_words = any(each.in_words for each in features.columns)
    precise = in_words or any(map(_needs_64_bits, features.columns))
    inputs = {
        "observation": torch.zeros(3, spec.stored_dim, dtype=torch.float64 if precise else None)
    }
    if spec.history:
        inputs["memory"] = torch.zeros(3, spec.history * (features.present + spec.num_actions + 1))
    deployed, space, count = _Deployed(policy).eval(), spec.actions, torch.export.Dim("n")
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"), torch.no_grad():
        program: Any = torch.onnx.export(
            deployed,
            tuple(inputs.values()),
            input_names=list(inputs),
            output_names=list(deployed(*inputs.values())),
            dynamic_shapes=tuple({0: count} for _ in inputs),
            dynamo=True,
            opset_version=_OPSET,
            verbose=False,
        )
    model = program.model_proto
    model.ir_version = _IR_VERSION
    if isinstance(space, Discrete):
        _answer_in_labels(model, space)
    if in_words:
        _take_columns(model, features)
    graph = model.graph
    for part in [
        graph,
        *graph.node,
        *graph.input,
        *graph.output,
        *graph.value_info,
        *graph.initializer,
    ]:
        del part.metadata_props[:]  # newer than that, and they hold this installation's paths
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
    shape = ["n", *labels.shape[1:]]
    model.graph.output[0].CopyFrom(helper.make_tensor_value_info("action", table.data_type, shape))


def _needs_64_bits(column: Feature) -> bool:
    codes = [each for each in column.categories if not isinstance(each, str)]
    return bool(column.origin) or any(float(np.float32(each)) != each for each in codes)


def _take_columns(model: onnx.ModelProto, features: Features) -> None:
    """One tensor cannot hold both words and numbers, so each column becomes an input [n]."""
    graph, nodes, inputs = model.graph, [], []
    own = {each.name for each in [*graph.input[1:], *graph.output]}
    if clash := own & {each.name for each in features.columns}:
        raise OffrlError(f"ONNX needs the name {clash.pop()!r} for itself. Rename that column.")
    # The graph's own values give way to the user's names.
    onnx.compose.add_prefix_graph(graph, "offrl/", rename_outputs=False, inplace=True)
    graph.initializer.append(numpy_helper.from_array(np.array([1]), "offrl/axis"))
    for index, column in enumerate(features.columns):
        source, stem = column.name, f"offrl/column{index}"
        kind = TensorProto.DOUBLE if _needs_64_bits(column) else TensorProto.FLOAT
        if column.in_words:
            words, kind, source = vocabulary(column, features), TensorProto.STRING, f"{stem}/code"
            table: Any = {"keys_strings": [*words], "values_floats": [*words.values()]}
            nodes.append(
                helper.make_node(
                    "LabelEncoder",
                    [column.name],
                    [source],
                    domain=_ML,
                    default_float=UNKNOWN,
                    **table,
                )
            )
        inputs.append(helper.make_tensor_value_info(column.name, kind, ["n"]))
        nodes.append(helper.make_node("Cast", [source], [f"{stem}/wide"], to=TensorProto.DOUBLE))
        nodes.append(helper.make_node("Unsqueeze", [f"{stem}/wide", "offrl/axis"], [stem]))
    stems = [f"offrl/column{index}" for index in range(len(inputs))]
    nodes += [helper.make_node("Concat", stems, ["offrl/observation"], axis=1), *graph.node]
    for each in graph.input[1:]:
        inputs.append(helper.make_value_info(each.name.removeprefix("offrl/"), each.type))
        nodes.insert(0, helper.make_node("Identity", [inputs[-1].name], [each.name]))
    nodes, inputs = copy.deepcopy((nodes, inputs))
    del graph.node[:], graph.input[:]
    graph.node.extend(nodes)
    graph.input.extend(inputs)
    model.opset_import.append(helper.make_opsetid(_ML, 2))
