"""Monte-Carlo estimation: fit the returns that followed in the log, and act greedily on them."""

from torch import Tensor

from offrl.algos.bellman import ValueConfig
from offrl.data.spaces import Spec
from offrl.models.networks import network
from offrl.nn import Adam, Members, pick
from offrl.training import Agent, Metrics, Source


class MCE(Agent):
    cfg: ValueConfig
    actions = "discrete"
    needs = "return_to_go"
    acting = ("q",)

    def __init__(self, cfg: ValueConfig, spec: Spec, members: Members) -> None:
        super().__init__(cfg, spec, members)
        self.q = network(members, spec, cfg.hidden, spec.num_actions)
        self.optimizer = Adam(self.q.parameters(), cfg.lr)

    def q_values(self, obs: Tensor) -> Tensor:
        return self.q(obs)

    def update(self, data: Source) -> Metrics:
        batch = data.sample(self.cfg.batch_size)
        value = pick(self.q(batch.obs), batch.action)
        return_loss = self.cfg.error(value, batch.return_to_go)
        self.optimizer.minimize(return_loss)
        return {"return_loss": return_loss, "value": value}
