"""A conditional variational autoencoder of the logged actions (Sohn et al. 2015)."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from offrl.data.spaces import Spec
from offrl.models.networks import network
from offrl.nn import Adam, Gaussian, Members, Stream
from offrl.training import Batch, Count, Learner, Metrics, NonNegative, Positive, Source, Widths


class VAE(nn.Module):
    def __init__(self, members: Members, spec: Spec, hidden: Widths) -> None:
        super().__init__()
        actions = spec.num_actions
        self.latent_size = latent = 2 * actions
        self.encoder = network(members, spec, hidden, (2, latent), "relu", extra_inputs=actions)
        self.decoder = network(members, spec, hidden, actions, "relu", extra_inputs=latent)

    def decode(self, obs: Tensor, latent: Tensor) -> Tensor:
        return self.decoder(torch.cat([obs, latent], -1)).tanh()

    def loss(self, batch: Batch, kl_weight: Tensor, noise: Stream) -> Tensor:
        """[M, B], with both terms averaged over their dimensions."""
        mean, log_std = self.encoder(torch.cat([batch.obs, batch.action], -1)).unbind(-2)
        posterior = Gaussian(mean, log_std.clamp(-4, 15))
        error = (self.decode(batch.obs, posterior.sample(noise)) - batch.action).square()
        prior = Gaussian(torch.zeros_like(mean), torch.zeros_like(mean))
        return error.mean(-1) + kl_weight * posterior.divergence(prior).mean(-1)


@dataclass(frozen=True)
class VAEConfig:
    steps: Count
    hidden: Widths
    batch_size: Count
    lr: Positive
    kl_weight: NonNegative


class VAELearner(Learner):
    cfg: VAEConfig
    needs = "action"
    keeps = "product"

    def __init__(self, cfg: VAEConfig, spec: Spec, members: Members) -> None:
        super().__init__(cfg, spec, members)
        self.product = VAE(members, spec, cfg.hidden)
        self.optimizer = Adam(self.product.parameters(), cfg.lr)

    def update(self, data: Source) -> Metrics:
        loss = self.product.loss(data.sample(self.cfg.batch_size), self.cfg.kl_weight, self.noise)
        self.optimizer.minimize(loss)
        return {"vae_loss": loss}
