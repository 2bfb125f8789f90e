"""Fit a reading head to a few examples, in closed form.

Features are pooled over many windows of the frame. Each window gets a ridge regression, and those with the least
leave-one-out error are joined, as a sum of kernels. So the head finds for itself where the attribute shows.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from statistics import fmean

import torch
from torch import Tensor

from styleflow_core.domain.attributes import Attribute
from styleflow_core.errors import StyleFlowError, warn
from styleflow_core.networks.coding import coding_for
from styleflow_core.networks.reading_head import GRID, ReadingHead
from styleflow_core.training.learning.examples import Examples

FOLDS = 5
WINDOWS = 16  # that are joined
SHARPNESS = 7  # a window counts by this power of its error
RIDGE = 0.5
CHOOSING = 240  # examples, at most, that choose the windows
SURE = 0.7  # of a certain reading's code: where typical examples lie, so that clearer ones can read higher
DOUBTFUL = 0.5  # of the mistakes that guessing makes
LEAST_CORRELATION, LEAST_SIGNIFICANCE = 0.3, 2.3  # the second in standard errors


@dataclass(frozen=True)
class Legibility:
    """How well an attribute was read in examples that the head had not seen, by cross-validation."""

    attribute: Attribute
    examples: int
    correlation: float
    accuracy: float | None
    """The mean over its values, so that a common one cannot carry it. None for a number."""
    mean_error: float
    deviation: float
    """Of the examples' codes."""

    def __str__(self) -> str:
        figure = (
            f"is read with a mean error of {self.mean_error:.2g} (correlation {self.correlation:.2f})"
            if self.accuracy is None
            else f"is read rightly {self.accuracy:.0%} of the time (chance is {1 / len(self.attribute.words):.0%})"
        )
        return f"{self.attribute.name} {figure}, on {self.examples} examples held out in turn"


def fit_head(examples: Examples, features: Tensor) -> tuple[ReadingHead, list[Legibility]]:
    pooled = torch.cat([part.float() @ _windows().T for part in features.split(64)]).permute(2, 0, 1)
    centre = torch.stack([part.float().sum(0) for part in features.split(64)]).sum(0) / len(features)
    pooled -= (_windows() @ centre.T)[:, None]
    weights, offsets, legibilities = [], [], []
    for attribute in examples.attributes:
        labels, coding = examples.labels[attribute.name], coding_for(attribute)
        rows = examples.labelled(attribute.name)
        seen, labels = pooled[:, rows], labels[rows]
        targets = coding.encode(labels) * (1 if coding.standardised else SURE)
        unseen = _cross_validated(seen, targets)
        correlation = _correlations(unseen, targets)
        # A ridge regression shrinks towards the mean. This brings unseen examples back to their labels' scale.
        gain = targets.std(0) / (correlation.clamp_min(LEAST_CORRELATION) * unseen.std(0).clamp_min(1e-12))
        readings = coding.decode(gain * (unseen - unseen.mean(0)) + targets.mean(0))
        legibilities.append(_legibility(attribute, readings, labels, targets, correlation.mean().item()))
        slopes = gain * _slopes(seen, targets)
        weights.append(torch.einsum("wco,wp->ocp", slopes, _windows()))
        offsets.append(targets.mean(0) - torch.einsum("wc,wco->o", seen.mean(1), slopes))
    return ReadingHead(examples.attributes, torch.cat(weights), centre, torch.cat(offsets)), legibilities


def require_legible(legibilities: Sequence[Legibility]) -> None:
    for each in legibilities:
        if each.correlation < max(LEAST_CORRELATION, LEAST_SIGNIFICANCE / math.sqrt(each.examples)):
            raise StyleFlowError(
                f"The examples do not separate: {each}, which is too near to guessing. "
                "Give more of them, or ones that show the difference plainly within the subject's frame."
            )
        if each.accuracy is not None and (1 - each.accuracy) > DOUBTFUL * (1 - 1 / len(each.attribute.words)):
            warn(f"{each}, so something else may be learnt in its place. More or plainer examples help.")


@cache
def _windows() -> Tensor:
    """(windows, GRID²), each summing to 1. Most come with their mirror image, as eyes and wheels do."""
    places, windows = (torch.arange(GRID) + 0.5) / GRID, [torch.ones(GRID, GRID)]
    for count in (3, GRID // 2, GRID):
        centres = (torch.arange(count) + 0.5) / count
        bells = (-2 * (count * (places - centres[:, None])).square()).exp()
        spots = torch.einsum("ay,bx->abyx", bells, bells)
        windows += (spots + spots.flip(3))[:, : (count + 1) // 2].flatten(0, 1)
        if count == 3:
            windows += spots[:, ::2].flatten(0, 1)
    flat = torch.stack(windows).flatten(1)
    return flat / flat.sum(1, keepdim=True)


def _slopes(pooled: Tensor, targets: Tensor) -> Tensor:
    """(windows, channels, codes), from pooled features (windows, N, channels)."""
    mean, deviation = pooled[:, :CHOOSING].mean(1, keepdim=True), pooled[:, :CHOOSING].std(1, keepdim=True)
    scale = 1 / (deviation + deviation.mean(2, keepdim=True) / 2).clamp_min(1e-6)
    scale /= (scale * deviation).norm(dim=2, keepdim=True).clamp_min(1e-6)
    first = (pooled[:, :CHOOSING] - mean) * scale
    inverses = torch.linalg.inv(first @ first.mT + 1 + RIDGE * torch.eye(first.shape[1]))
    targets = targets - targets.mean(0)
    left_out = inverses @ (targets / targets.std())[:CHOOSING] / inverses.diagonal(0, 1, 2)[..., None]
    scores, best = (-SHARPNESS * left_out.square().mean((1, 2)).log()).topk(WINDOWS)
    scale = scale[best] * scores.softmax(0).sqrt()[:, None, None]
    joined = ((pooled[best] - pooled[best].mean(1, keepdim=True)) * scale).transpose(0, 1).flatten(1)
    duals = torch.linalg.solve(joined @ joined.T + RIDGE * torch.eye(len(joined)), targets)
    slopes = torch.zeros(len(pooled), pooled.shape[2], targets.shape[1])
    slopes[best] = (joined.T @ duals).unflatten(0, (WINDOWS, -1)) * scale.mT
    return slopes


def _cross_validated(pooled: Tensor, targets: Tensor) -> Tensor:
    """Each example's code by a head that was fitted, windows and all, without its fold."""
    ranks = (targets @ torch.arange(1.0, targets.shape[1] + 1)).argsort(stable=True).argsort()
    unseen = torch.empty_like(targets)
    for fold in range(FOLDS):
        held = ranks % FOLDS == fold
        rest = pooled[:, ~held]
        change = pooled[:, held] - rest.mean(1, keepdim=True)
        unseen[held] = (change @ _slopes(rest, targets[~held])).sum(0) + targets[~held].mean(0)
    return unseen


def _correlations(first: Tensor, second: Tensor) -> Tensor:
    return torch.cosine_similarity(first - first.mean(0), second - second.mean(0), 0, 1e-20)


def _legibility(
    attribute: Attribute, readings: Tensor, labels: Tensor, targets: Tensor, correlation: float
) -> Legibility:
    accuracy = None
    if attribute.words:
        read, true = (
            each.argmax(1) if attribute.width > 1 else each[:, 0].round() for each in (readings, labels)
        )
        accuracy = fmean((read[true == value] == value).float().mean().item() for value in true.unique())
    error = fmean(map(attribute.distance, readings.tolist(), labels.tolist()))
    return Legibility(attribute, len(labels), correlation, accuracy, error, targets.std(0).mean().item())
