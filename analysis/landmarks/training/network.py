"""The network of `analysis.audio.network` in PyTorch, and its training."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import nn
from tqdm import trange

from analysis.audio import Samples

WIDTH = 64
BATCH, STEPS_PER_EXAMPLE = 32, 200
DROPOUT = 0.1


class Network(nn.Module):
    def __init__(self, inputs: int, outputs: int, dilations: Sequence[int]) -> None:
        super().__init__()
        self.first, self.last = nn.Conv1d(inputs, WIDTH, 1), nn.Conv1d(WIDTH, outputs, 1)
        self.layers = nn.ModuleList(
            nn.Conv1d(WIDTH, WIDTH, 3, padding=d, dilation=d) for d in dilations
        )
        self.norms = nn.ModuleList(nn.BatchNorm1d(WIDTH) for _ in dilations)

    def forward(self, rows: torch.Tensor) -> torch.Tensor:
        state = self.first(rows)
        for layer, norm in zip(self.layers, self.norms, strict=True):
            state = state + nn.functional.dropout1d(
                norm(layer(state)).relu(), DROPOUT, self.training
            )
        return self.last(state)

    @torch.no_grad()
    def arrays(self) -> dict[str, Samples]:
        """Its weights as `network.forward` takes them, with the normalisation folded in."""
        folded = list(
            map(nn.utils.fuse_conv_bn_eval, self.layers.eval(), self.norms.eval(), strict=True)
        )
        tensors = {
            "first": self.first.weight[..., 0],
            "first_bias": self.first.bias[:, None],
            "layers": torch.stack([each.weight.permute(2, 0, 1).flatten(0, 1) for each in folded]),
            "biases": torch.stack([each.bias[:, None] for each in folded]),
            "last": self.last.weight[..., 0],
            "last_bias": self.last.bias[:, None],
        }
        return {name: tensor.detach().numpy() for name, tensor in tensors.items()}


def train(
    material: np.ndarray,
    *,
    dilations: Sequence[int],
    loss_weights: Sequence[float],
    rare: slice = slice(0),
    updates: int,
    seed: int,
) -> Network:
    """Fit a network to `material`, whose rows are the inputs, the targets and their weights.

    `loss_weights` has a factor for each output. The `rare` outputs start near a chance of 0.
    """
    torch.manual_seed(seed)
    rng, outputs = np.random.default_rng(seed), len(loss_weights)
    network = Network(len(material) - 2 * outputs, outputs, dilations)
    nn.init.constant_(network.last.bias[rare], -4)
    factors = torch.tensor(loss_weights)[:, None]
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.1)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, 6e-3, total_steps=updates, pct_start=0.1
    )
    for _ in trange(updates, disable=None):
        starts = rng.integers(material.shape[1] - STEPS_PER_EXAMPLE, size=BATCH)
        batch = torch.from_numpy(
            np.stack([material[:, at : at + STEPS_PER_EXAMPLE] for at in starts])
        )
        rows, targets, weights = batch.float().tensor_split([-2 * outputs, -outputs], dim=1)
        loss = nn.functional.binary_cross_entropy_with_logits(
            network(rows), targets, weights * factors
        )
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
    return network
