"""The teacher takes sideburns for ears. Their colour tells them apart."""

import torch
from torch import Tensor

from styleflow_core.plugin import blur
from styleflow_faces.colour_evidence import DOUBT, log_likelihood
from styleflow_faces.regions import CLASSES

FACE, EARS, HAIR = map(CLASSES.index, ("face", "ears", "hair"))


def with_sideburns(shares: Tensor, picture: Tensor, side: float) -> Tensor:
    """`shares` (1, classes, h, w) and `picture` have one size."""
    face, ears, hair = (shares[:, [n]] for n in (FACE, EARS, HAIR))
    odds = blur(log_likelihood(picture, hair, side) - log_likelihood(picture, face, side), DOUBT * side / 6)
    prior = (2 * blur(hair, 3 * DOUBT * side)).clamp(1e-9, 0.5)
    moved = ears * (1.5 * prior.logit() + odds).sigmoid()
    return shares.index_add(1, torch.tensor([HAIR, EARS]), torch.cat([moved, -moved], 1))
