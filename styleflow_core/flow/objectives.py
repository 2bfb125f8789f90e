"""The two ways to train the flow. Each gives a loss for a batch of latents and attributes."""

import math

import torch
from torch import Tensor

from styleflow_core.flow.cnf import ConditionalFlow
from styleflow_core.networks.randomness import normal_like


def likelihood_loss(flow: ConditionalFlow, w: Tensor, a: Tensor) -> Tensor:
    """The paper's: negative log-likelihood for each dimension, through the flow's solver."""
    return -flow.log_likelihood(w, a, steps=flow.settings.solver.steps).mean() / w.shape[1]


def matching_loss(flow: ConditionalFlow, w: Tensor, a: Tensor) -> Tensor:
    """Flow matching (Lipman et al. 2023) on the path cos·data + sin·noise, with no solver.

    That path keeps the variance at one, so the field is zero wherever the whitened data is Gaussian already.
    Each draw of noise is used with both signs, which cancels most of the gradient's variance.
    """
    a = flow.standardise(a)
    data = flow.first(w, a).repeat(2, 1)
    t = torch.rand(len(w), 1).to(w.device).repeat(2, 1)
    noise = normal_like(w)
    noise = torch.cat([noise, -noise])
    cos, sin = (t * math.pi / 2).cos(), (t * math.pi / 2).sin()
    velocity = math.pi / 2 * (cos * noise - sin * data)
    context = flow.field.context(flow.field_context(a).repeat(2, 1))
    return (flow.field(t, cos * data + sin * noise, context) - velocity).square().mean()
