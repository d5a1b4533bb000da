"""What a predictor knows before it trains: each column's values, and a linear map onto them.

These work on one member's rows. Shapes: n rows, and those of the predictor.
"""

import torch
from torch import Tensor

from offrl.models.predictor import LINEAR_INPUTS, PARTS, Columns, Predictor

_MOST_STEPS = 5000  # of a column that is whole


def fit_priors(
    predictor: Predictor,
    member: int,
    inputs: Tensor,
    target: Columns,
    before: Columns | None,
    known: Tensor,
    taught: Tensor,
) -> None:
    """`known` [n, C + G] marks the targets that count, and `taught` [E, n] each network's rows."""
    values, count = target.amounts, target.amounts.shape[1]
    counts, changes = known[:, :count], values - before.amounts if before else values
    linear = inputs[:, :LINEAR_INPUTS]
    for network, own in enumerate(taught & counts.any(1) if count else ()):
        if own.any():
            slope, intercept = _ridge(linear[own], changes[own])
            predictor.slope[member, network], predictor.intercept[member, network] = (
                slope,
                intercept,
            )
    left = changes - (linear @ predictor.slope[member] + predictor.intercept[member]).mean(0)
    starts = values.new_zeros(3 * PARTS + 1, count)
    for column, own in enumerate(counts.T):
        if own.any():
            last = before.amounts[own, column] if before else None
            given = (values[own, column], left[own, column], last)
            starts[:, column] = _fit_amount(predictor, (member, 0, 0, column), *given)
    outputs = [starts.flatten()]
    for index, (code, size) in enumerate(zip(target.choices, predictor.sizes[1:], strict=True)):
        own = known[:, count + index]
        kept = own & (code == before.choices[index]) if before and before.choices[index:] else None
        outputs.append(_choice_logits(code, size - 1, own, kept))
    predictor.prior[member] = torch.cat(outputs)
    predictor.mixing[member] = torch.eye(count, device=values.device)


def _ridge(inputs: Tensor, targets: Tensor) -> tuple[Tensor, Tensor]:
    """Each column's slopes shrink as far as least squares would fit its noise."""
    x, y = inputs.double() - inputs.mean(0), targets.double() - targets.mean(0)
    (rows, width), least = x.shape, 1e-6 * len(x)
    spectrum, basis = torch.linalg.eigh(x.T @ x)
    along = basis.T @ (x.T @ y)
    total = y.square().sum(0) + 1e-30
    unexplained = 1 - (along.square() / (spectrum[:, None] + least)).sum(0) / total
    noise = (unexplained * rows / max(1, rows - width)).clamp(0, 1 - 1e-4)
    slope = basis @ (along / (spectrum[:, None] + least + width * noise / (1 - noise)))
    return slope.float(), (targets.mean(0) - inputs.mean(0).double() @ slope).float()


def _fit_amount(
    predictor: Predictor, place: tuple[int, ...], values: Tensor, left: Tensor, last: Tensor | None
) -> Tensor:
    """`left` is what the linear map leaves. Gives the column's logits, shifts and log scales."""
    seen, counts = values.unique(return_counts=True)
    low, high, spread = float(seen[0]), float(seen[-1]), float(left.square().mean().sqrt())
    # Finer bins than these would be lost in 32 bits.
    finest = 2e-5 * max(-low, high, 1e-3)
    lattice = _lattice(seen.double(), finest) if predictor.rounds[place[-1]] else None
    step = lattice or max(spread / 100, finest)
    unit, commonest = max(spread, step / 4), float(seen[counts.argmax()])
    found = {"low": low, "high": high, "step": step, "unit": unit, "commonest": commonest}
    for name, value in (found | {"whole": lattice is not None}).items():
        getattr(predictor, name)[place] = value
    kept = (values - (commonest if last is None else last)).abs() < step * (
        0.5 if lattice else 0.05
    )
    logits = [-4, 0, 0, -4, 0.7 + float(kept.double().mean().logit(1e-8))]
    bottom, middle, top = (float(each) / unit for each in (left.min(), left.median(), left.max()))
    tails = values.new_tensor([middle - bottom, top - middle]).div(4).clamp(min=0.5).log().tolist()
    return values.new_tensor([*logits, bottom, middle, 0, top, tails[0], -2, -0.5, tails[1]])


def _lattice(seen: Tensor, finest: float) -> float | None:
    """The step of which all differences between these sorted values are multiples, if any."""
    gaps = seen.diff()
    if not len(gaps := gaps[gaps > finest]):
        return None
    span = float(seen[-1] - seen[0])
    steps = round(span / float(gaps.min()))
    places = (seen - seen[0]) * steps / span
    return (
        span / steps
        if steps < _MOST_STEPS and (places - places.round()).abs().max() < 0.02
        else None
    )


def _choice_logits(code: Tensor, options: int, known: Tensor, kept: Tensor | None) -> Tensor:
    drawn = known if kept is None else known & ~kept
    counts = code[drawn].bincount(minlength=options) + 1e-3 + options / 2 / len(code)
    staying = 0 if kept is None else (kept.sum() + 1e-3) / (drawn.sum() + 1e-3)
    return torch.cat(
        [(counts / counts.max()).log(), counts.new_tensor([1 + options * staying]).log()]
    )
