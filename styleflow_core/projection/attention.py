"""What projection looks at in a framed photo."""

import numpy as np
import torch
from torch import Tensor

from styleflow_core.domain.protocols import Subject
from styleflow_core.networks.resizing import resize

LEAST_SIDE = 128
BACKGROUND, MIDDLE = 1.0, 1.0


def compared_size(subject: Subject, size: tuple[int, int]) -> tuple[int, int]:
    """`size`, halved for a subject with no more pixels than that: a code should not learn to draw blur."""
    halved = size[0] // 2, size[1] // 2
    width = np.linalg.norm(subject.corners[1] - subject.corners[0])
    return halved if width < 1.25 * halved[1] and max(halved) >= LEAST_SIDE else size


def place_weights(subject: Subject, size: tuple[int, int]) -> Tensor:
    """(1, 1, height, width). The subject counts more than its surroundings, and its middle most."""
    mask = torch.ones(1, 1) if subject.mask is None else torch.tensor(subject.mask, dtype=torch.float32)
    down, across = (torch.linspace(-1, 1, side) for side in size)
    middle = (-4 * (down[:, None] ** 2 + across**2)).exp()
    return (BACKGROUND + resize(mask[None, None], size)) * (1 + MIDDLE * middle)
