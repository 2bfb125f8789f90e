"""The linear baselines' directions in W, fitted to labelled samples.

Each method gives a few candidates for an attribute. A candidate has one direction for each column of the
attribute's code, scaled to raise that column by one.
"""

from collections.abc import Sequence
from functools import cached_property

import torch
from torch import Tensor
from torch.nn import functional as F

from styleflow_core.domain.attributes import Attribute
from styleflow_core.flow.normalisation import principal_axes
from styleflow_core.networks.coding import coding_for
from styleflow_core.training.dataset import Dataset

EXTREMES = 0.25  # the share of the samples at each end of an attribute that make the two classes
PENALTIES = (1e-3, 3e-2, 1.0)
COMPONENTS = 3
PARTNERS = 4000  # samples among which pairs are sought


class DirectionFinder:
    def __init__(self, data: Dataset, attributes: Sequence[Attribute]) -> None:
        self.w = data.w - data.w.mean(0)
        codes = [coding_for(attribute).encode(data.readings[attribute.name]) for attribute in attributes]
        self.owners = [a.name for a, code in zip(attributes, codes, strict=True) for _ in code.T]
        self.codes = torch.cat(codes, 1) - torch.cat(codes, 1).mean(0)
        covariance = self.w.T @ self.w
        ridge = 1e-3 * covariance.diagonal().mean() * torch.eye(len(covariance))
        self.predictors = torch.linalg.solve(covariance + ridge, self.w.T @ self.codes).T

    def interfacegan(self, name: str) -> list[Tensor]:
        """Shen et al. 2020: an SVM's normal, less its part along every other attribute's. One for each penalty."""
        own, candidates = self._columns(name), []
        for normals in self._normals:
            shared = normals[own] @ torch.linalg.pinv(normals[~own], rtol=1e-3) @ normals[~own]
            candidates.append(self._scaled(normals[own] - shared, name))
        return candidates

    def ganspace(self, name: str) -> list[Tensor]:
        """Härkönen et al. 2020: a principal component. Labels shortlist them, where the authors went by eye."""
        axes = principal_axes(self.w)[0]
        agreement = F.normalize(self.w @ axes, dim=0).T @ self.codes[:, self._columns(name)]
        best = agreement.abs().topk(min(COMPONENTS, len(axes)), 0).indices
        return [self._scaled(axes.T[components], name) for components in best]

    def image2stylegan(self, name: str) -> list[Tensor]:
        """Abdal et al. 2019: the mean difference within pairs that differ in this attribute and little else."""
        own = self._columns(name)
        w, codes = self.w[:PARTNERS], self.codes[:PARTNERS]
        others = (codes / codes.std(0).clamp_min(1e-6))[:, ~own]
        differences = []
        for column in codes[:, own].T:
            low, high = _extremes(column)
            nearest = torch.cdist(others[high], others[low])
            from_high, from_low = w[high] - w[low[nearest.argmin(1)]], w[high[nearest.argmin(0)]] - w[low]
            differences.append(torch.cat([from_high, from_low]).mean(0))
        return [self._scaled(torch.stack(differences), name)]

    @cached_property
    def _normals(self) -> list[Tensor]:
        """For each penalty, the unit normals (columns, width) of linear SVMs between each column's extremes."""
        x, classes = self.w / self.w.square().mean().sqrt(), torch.zeros_like(self.codes)
        for index, column in enumerate(self.codes.T):
            low, high = _extremes(column)
            classes[low, index], classes[high, index] = -1, 1
        return [F.normalize(_svm(x, classes, penalty), dim=1) for penalty in PENALTIES]

    def _columns(self, name: str) -> Tensor:
        return torch.tensor([owner == name for owner in self.owners])

    def _scaled(self, directions: Tensor, name: str) -> Tensor:
        effects = (directions * self.predictors[self._columns(name)]).sum(1, keepdim=True)
        return directions * effects / effects.square().clamp_min(1e-12)  # 0 for a column that never varies


def _extremes(column: Tensor) -> tuple[Tensor, Tensor]:
    """The lowest and highest samples. Where one end is rare, it is not padded with samples from the other."""
    order, most = column.argsort(), max(int(EXTREMES * len(column)), 1)
    middle = (column.quantile(0.005) + column.quantile(0.995)) / 2
    below, above = (min(max(int(side.sum()), 1), most) for side in (column < middle, column > middle))
    return order[:below], order[-above:]


@torch.enable_grad()
def _svm(x: Tensor, classes: Tensor, penalty: float) -> Tensor:
    """Squared hinge loss with balanced classes, for all columns at once. A class of 0 leaves a sample out."""
    shares = sum((classes == side) / (classes == side).sum(0) for side in (-1, 1)) / 2
    weights = x.new_zeros(classes.shape[1], x.shape[1], requires_grad=True)
    biases = x.new_zeros(classes.shape[1], requires_grad=True)
    optimiser = torch.optim.LBFGS(
        [weights, biases], max_iter=150, history_size=20, line_search_fn="strong_wolfe"
    )

    def loss() -> Tensor:
        optimiser.zero_grad()
        hinge = (1 - classes * F.linear(x, weights, biases)).relu().square()
        total = (shares * hinge).sum() + penalty * weights.square().sum()
        total.backward()
        return total

    optimiser.step(loss)
    return weights.detach()
