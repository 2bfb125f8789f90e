"""What a z stands for: three entries choose the view, the type and the colour, and the rest are components."""

import torch
from torch import Tensor
from torch.nn import functional as F
from torch.special import ndtr, ndtri

from styleflow_cars.attributes import COLOR, TYPE
from styleflow_cars.recipe.codes import SHAPE_WIDTH, TINT_WIDTH, Codes

# Neighbours are alike, so that the rare z on a border between two draws a plausible car.
TYPES = ("pickup", "van", "suv", "hatchback", "sedan", "coupe", "convertible")
COLORS = ("white", "silver", "grey", "black", "blue", "green", "yellow", "orange", "red", "brown")
BORDER = 0.02  # the width in z of the ramp from one choice to the next
VIEW_KNOTS = 300
SPREAD = 0.6  # of the components, against the photos'


class Prior:
    """Rare views, types and colours come up more often than in the photos, so that a flow can learn them."""

    def __init__(self, photos: Codes) -> None:
        self.views = torch.linspace(0, 2 * torch.pi, 361)
        seen = torch.cat([photos.azimuth, torch.pi - photos.azimuth])
        density = ((60 * ((self.views - seen).cos() - 1)).exp().mean(0) + 1e-4).sqrt()
        self.view_shares = F.pad(density[1:].cumsum(0) / density[1:].sum(), (1, 0))
        self.type = _Choice(photos.type, [TYPE.choices.index(name) for name in TYPES])
        self.color = _Choice(photos.color, [COLOR.choices.index(name) for name in COLORS])

    def codes(self, z: Tensor) -> Codes:
        view, body, paint, shape, tint = z.split([1, 1, 1, SHAPE_WIDTH, TINT_WIDTH], 1)
        after = torch.bucketize(ndtr(view), self.view_shares).clamp(1, len(self.views) - 1)
        low, high = self.view_shares[after - 1], self.view_shares[after]
        azimuth = self.views[after - 1].lerp(self.views[after], (ndtr(view) - low) / (high - low))
        return Codes(azimuth, self.type(body), self.color(paint), SPREAD * shape, SPREAD * tint)

    def noise_for(self, labels: Codes, spread: Tensor) -> Tensor:
        """A z with these views, types and colours, and new components."""
        place = torch.bucketize(labels.azimuth % (2 * torch.pi), self.views).clamp(1, len(self.views) - 1)
        share = self.view_shares[place - 1].lerp(self.view_shares[place], torch.rand(place.shape))
        chosen = [
            ndtri(share.clamp(1e-3, 1 - 1e-3)),
            self.type.entry(labels.type),
            self.color.entry(labels.color),
        ]
        return torch.cat([*chosen, spread * torch.randn(len(place), SHAPE_WIDTH + TINT_WIDTH)], 1)

    def knots(self) -> list[Tensor]:
        """For each entry of z, the places between which the codes are straight, or nearly."""
        views = ndtri((torch.arange(VIEW_KNOTS) + 0.5) / VIEW_KNOTS)
        ramps = [torch.cat([choice.borders, choice.borders + BORDER]) for choice in (self.type, self.color)]
        return [views, *ramps, *[torch.zeros(0)] * (SHAPE_WIDTH + TINT_WIDTH)]


class _Choice:
    """One normal number to a one-hot label."""

    def __init__(self, labels: Tensor, order: list[int]) -> None:
        shares = (labels.sum(0)[order] + 1).sqrt()
        self.borders = ndtri(shares.cumsum(0)[:-1] / shares.sum())
        self.middles = ndtri((shares.cumsum(0) - shares / 2) / shares.sum())
        self.labels = torch.eye(len(order))[order]

    def __call__(self, entry: Tensor) -> Tensor:
        return self.labels[0] + ((entry - self.borders) / BORDER).clamp(0, 1) @ self.labels.diff(dim=0)

    def entry(self, labels: Tensor) -> Tensor:
        return labels @ self.labels.T @ self.middles[:, None]
