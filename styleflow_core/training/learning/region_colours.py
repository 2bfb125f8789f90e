"""Which regions have the same colour on both sides of the examples.

A reading of blond hair rises when the whole picture turns yellow. The examples show that faces do not.
"""

from collections.abc import Sequence
from functools import cache

import torch
from torch import Tensor

from styleflow_core.models.parts import Parts
from styleflow_core.networks.maps import mean_over, size_of
from styleflow_core.networks.pictures import to_tensor
from styleflow_core.networks.resizing import resize
from styleflow_core.training.learning.framed_examples import FramedExamples

MEASURED = 80  # examples of each attribute
LEAST_AREA = 0.02  # of the frame
EXPLAINED = 0.3  # of a colour's variance: a region whose labels explain more may change


def region_colours(parts: Parts, picture: Tensor) -> dict[str, Tensor]:
    """The mean of each large region. There are none without a segmenter."""
    if parts.domain.segmenter is None:
        return {}
    regions = parts.compositing.picture_regions(picture.detach())
    masks = {name: resize(mask, size_of(picture)).to(picture) for name, mask in regions.items()}
    return {
        name: mean_over(picture, mask).flatten() for name, mask in masks.items() if mask.mean() > LEAST_AREA
    }


def changing_regions(parts: Parts, framed: FramedExamples) -> dict[str, set[str]]:
    """For each attribute, the regions whose colour goes with its labels."""
    colours_at = cache(lambda index: region_colours(parts, to_tensor(framed.frames[index])))
    changing = {}
    for name, labels in framed.examples.labels.items():
        rows = framed.examples.labelled(name)[:MEASURED].tolist()
        changing[name] = {
            region
            for region in parts.domain.regions
            if (seen := [row for row in rows if region in colours_at(row)])
            and _explained([colours_at(row)[region] for row in seen], labels[seen]) > EXPLAINED
        }
    return changing


def _explained(colours: Sequence[Tensor], labels: Tensor) -> float:
    """The adjusted R² of lightness, redness or yellowness, whichever is greatest."""
    red, green, blue = torch.stack(list(colours)).T
    values = torch.stack([red + green + blue, red - green, red + green - 2 * blue], 1)
    values, labels = values - values.mean(0), labels - labels.mean(0)
    left = (values - labels @ torch.linalg.pinv(labels, rtol=1e-4) @ values).square().sum(0)
    freedom = len(values) - 1 - labels.shape[1]
    return 1 - (left / freedom / values.var(0).clamp_min(1e-12)).min().item() if freedom > 2 else 0
