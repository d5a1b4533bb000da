"""The second jury's errors on logged steps, weighted by how much a policy depends on them.

A value is wrong by the models' errors, summed over the steps that the policy takes. So the errors
on logged steps correct it, if each is weighted by how much likelier the policy makes that step
(doubly robust estimation). The weights are linear in the networks' own traces, as in
Chernozhukov et al. 2022, arXiv:1809.05224. A policy that has learned the log's noise, which the
models have learned too, loses that gain on steps that it never saw.
"""

from math import hypot

import torch
from torch import Tensor

from offrl.evaluate.judging.questions import Questions
from offrl.evaluate.judging.rollouts import Actor, Play, to_go
from offrl.evaluate.judging.yardstick import Yardstick
from offrl.models.clone import Clone
from offrl.models.world import NETWORKS, World
from offrl.nn import Categorical, Members, Stream, pick
from offrl.records.estimate import Interval

_DRAWS, _KINKS, _STRETCH, _CELLS = 4, 128, 20, 2**21
_SMOOTHING = 0.02  # of the weights, against traces of size 1
_CAUTION = 0.03  # how far a value function is kept small on the log's own states
_DISCOUNT = 0.98  # errors are followed for about 50 steps


class Exam:
    @torch.no_grad()
    def __init__(
        self, world: World, clone: Clone, questions: Questions, measure: Yardstick, members: Members
    ) -> None:
        """`world` is the second jury alone."""
        self.world, self.questions, self.measure = world, questions, measure
        batch, noise, size = questions.batch, members.stream("exam"), world.spec.obs_dim
        self.slopes = noise.normal(size, _KINKS)[0] * (noise.uniform(size, _KINKS)[0] < 3 / size)
        self.slopes /= self.slopes.norm(dim=0).clamp(min=1e-6)
        self.bends = noise.normal(_KINKS)[0]
        width = world.moves.prior.shape[-1] + size + world.spec.num_actions
        chunks = zip(
            *(
                each.split(max(16, _CELLS // width // NETWORKS), 1)
                for each in batch
                if each.ndim > 1
            ),
            strict=True,
        )
        parts = [self._answers(*chunk, noise=noise) for chunk in chunks]
        moves, pays, self.pay_error, self.move_error, self.surprise = (
            torch.cat(each, 1) for each in zip(*parts, strict=True)
        )
        self.moves, self.pays = _Ratio(moves), _Ratio(pays)
        logged = self._basis(batch.obs[0]).double()
        self.logged_spread = logged.T.cov() + 1e-3 * torch.eye(
            logged.shape[1], device=logged.device
        )
        self.chances = None
        if measure.steps == 1 and clone.discrete:
            cloned = pick(clone.varied_on_raw(batch.obs).logits.softmax(-1), batch.action)[0]
            given = questions.logged_probs
            self.chances = cloned.clamp(min=1e-4) if given is None else given

    def _basis(self, obs: Tensor) -> Tensor:
        """Of a value function."""
        scaled = (obs - self.world.scaler.mean[0, 0]) / self.world.scaler.spread[0, 0]
        kinks = (scaled @ self.slopes + self.bends).relu()
        return torch.cat([torch.ones_like(scaled[..., :1]), scaled[..., :_KINKS], kinks], -1)

    def _answers(self, *columns: Tensor, noise: Stream) -> tuple[Tensor, ...]:
        """[E, n, ...] the traces, the errors of the reward and of the move, and of the basis."""
        world = self.world
        obs, action, reward, next_obs, over, closing = (
            each[:, None].expand(-1, NETWORKS, *each.shape[1:]) for each in columns
        )
        inputs = world.inputs(obs, action)
        expected, pays, _ = world.pay(
            world.outcome(inputs, obs, next_obs, over & ~closing, closing)
        )
        move_error, surprise = expected, self._basis(next_obs) * ~(over | closing)[..., None]
        for _ in range(_DRAWS):
            step = world.step(obs, action, closing, noise)
            move_error = move_error - step.reward / _DRAWS
            surprise -= self._basis(step.next_obs) * (1 - step.ending[..., None]) / _DRAWS
        return step.moves[0], pays[0], (reward - expected)[0], move_error[0], surprise[0]

    def _values(self, play: Play) -> Tensor:
        """The policy's value function in the models, as weights of the basis."""
        steps = len(play.rewards)
        later = to_go(play, play.rewards, _DISCOUNT)[:: play.stride, 1].flatten()
        alive = play.alive[:: play.stride, 1].flatten()
        basis = self._basis(play.visited.flatten(0, 2))
        # Less is left to earn towards the end, whatever the state.
        left = _DISCOUNT ** torch.arange(steps, 0, -play.stride, device=basis.device)
        clock = (left - left.mean()).repeat_interleave(len(basis) // len(left))[:, None]
        basis = torch.cat([basis, clock], 1)
        weighted = basis.T * (alive / alive.sum()).float()
        squares = (weighted @ basis).double()
        squares[:-1, :-1] += _CAUTION * self.logged_spread
        squares[-1, -1] += 1e-6
        return torch.linalg.solve(squares, weighted.double() @ later)[:-1].float()

    @torch.no_grad()
    def marks(self, actor: Actor, play: Play) -> Tensor:
        """[n] of which the mean is what the models' value of the policy lacks."""
        if self.chances is not None:
            batch = self.questions.batch
            choice: Categorical = actor()(batch.obs)  # type: ignore[assignment]
            marks = pick(choice.probs, batch.action) / self.chances * self.pay_error
        else:
            moved = self.move_error + _DISCOUNT * self.surprise @ self._values(play)
            marks = self.pays(play.pays) * self.pay_error + self.moves(play.moves) * moved
        return (marks * self.questions.examined).sum(0).double()

    def correction(self, marks: Tensor, usual: Tensor, paired: bool) -> Interval:
        """To a policy's value or, if `paired`, to its gain over the clone, whose marks are `usual`.

        No step favours the clone, so all count for it. That also removes noise that both share.
        """
        shared = float(torch.cov(torch.stack([marks, usual]))[0, 1] / usual.var().clamp(min=1e-30))
        known = Interval.of_mean(usual.cpu().numpy())
        own = self._fresh_mean(marks - shared * usual)
        weight = shared - paired
        value = (own.value or 0) + weight * (known.value or 0)
        if own.low is None:
            return Interval(value)
        half = hypot(own.half_width, weight * known.half_width)
        return Interval(value, value - half, value + half)

    def _fresh_mean(self, marks: Tensor) -> Interval:
        fresh = marks[self.questions.fresh]
        if len(fresh) < 2:
            return Interval(0.0)
        # Neighbouring steps err alike. And the few fresh ones may lack the rare large errors.
        stretches = fresh.tensor_split(max(min(len(fresh), 20), len(fresh) // _STRETCH))
        variance = max(
            float(torch.stack([each.mean() for each in stretches]).var()) / len(stretches),
            float(marks.var()) / len(fresh),
        )
        return Interval.around(float(fresh.mean()), variance**0.5, len(stretches))


class _Ratio:
    """How often a policy takes each logged step in an episode, from its summed traces."""

    def __init__(self, traces: Tensor) -> None:
        """[E, n, H]"""
        self.mean, self.spread = traces.mean(1, keepdim=True), traces.std(1, keepdim=True) + 1e-3
        self.standard = (traces - self.mean) / self.spread
        squares = (self.standard.mT @ self.standard).double() / traces.shape[1]
        eye = torch.eye(traces.shape[2], device=traces.device)
        self.inverse = torch.linalg.inv(squares + _SMOOTHING * eye).float()

    def __call__(self, summed: Tensor) -> Tensor:
        """[E, H] -> [E, n]. The last trace is 1, so its sum is the episode's length."""
        steps = summed[:, None, -1:]
        shift = (summed[:, None] - steps * self.mean) / self.spread
        ratio = (steps + self.standard @ (self.inverse @ shift.mT)).clamp(min=0)
        return (ratio * steps / ratio.mean(1, keepdim=True).clamp(min=1e-9))[..., 0]
