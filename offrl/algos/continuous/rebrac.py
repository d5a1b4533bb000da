"""TD3+BC with normalised critics, and a cloning penalty in their target too.

Tarasov et al. 2023, arXiv:2305.09836. Both penalties are in the log's own terms, and have no units.
"""

from dataclasses import dataclass

from torch import Tensor

from offrl.algos.bellman import PolyakConfig, backup, regularised_loss, root_mean_square, smoothed
from offrl.data.spaces import Spec
from offrl.models.critics import TwinQ, squared_errors
from offrl.models.networks import network
from offrl.nn import Adam, Fixed, Members, Target
from offrl.training import Agent, Metrics, NonNegative, Source


@dataclass(frozen=True)
class Config(PolyakConfig):
    reach: NonNegative
    critic_penalty: NonNegative
    target_noise: NonNegative
    noise_limit: NonNegative


class ReBRAC(Agent):
    cfg: Config
    actions = "continuous"
    needs = "next_action"
    acting = ("actor",)
    lowers_rewards = True
    steps_per_update = 2  # of the critics, for one of the actor

    def __init__(self, cfg: Config, spec: Spec, members: Members) -> None:
        super().__init__(cfg, spec, members)
        self.actor = network(members, spec, cfg.hidden, spec.num_actions, "relu")
        self.q = TwinQ(members, spec, cfg.critic_hidden, layer_norm=True)
        self.actor_target, self.q_target = Target(self.actor), Target(self.q)
        self.actor_optimizer = Adam(self.actor.parameters(), cfg.actor_lr)
        self.q_optimizer = Adam(self.q.parameters(), cfg.critic_lr)

    def policy(self, obs: Tensor) -> Fixed:
        return Fixed(self.actor(obs).tanh())

    def update(self, data: Source) -> Metrics:
        cfg = self.cfg
        for _ in range(self.steps_per_update):
            batch = data.sample(cfg.batch_size)
            chosen = self.actor_target(batch.next_obs).tanh()
            next_action = smoothed(chosen, cfg.target_noise, cfg.noise_limit, self.noise)
            next_value = self.q_target(batch.next_obs, next_action)
            departure = (chosen - batch.next_action).square().mean(-1) * ~batch.terminated
            # Only a departure beyond the usual costs, so that no policy gains by an early end.
            departure = departure / (departure.mean(1, keepdim=True) + 1e-8) - 1
            spread = root_mean_square(batch.reward - batch.reward.mean(1, keepdim=True))
            next_value = next_value.amin(1) - cfg.critic_penalty * spread * departure
            q = self.q(batch.obs, batch.action)
            td_loss = squared_errors(q, backup(batch, cfg.discount, next_value))
            self.q_optimizer.minimize(td_loss)

        action = self.policy(batch.obs).mode
        value = self.q(batch.obs, action, frozen=True).amin(1)
        actor_loss = regularised_loss(value, action, batch.action, cfg.reach)
        self.actor_optimizer.minimize(actor_loss)
        self.q_target.track(cfg.target_rate)
        self.actor_target.track(cfg.target_rate)
        return {"td_loss": td_loss, "actor_loss": actor_loss, "value": q}
