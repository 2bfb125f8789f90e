"""Checks of an attribute function, on the generator's own pictures."""

from collections.abc import Mapping
from statistics import median

import torch
from torch import Tensor
from torch.nn import functional as F

from styleflow_core.networks.resizing import resize
from styleflow_core.testing.check import require
from styleflow_core.testing.specimen import Specimen


def reading_shapes(specimen: Specimen) -> None:
    function, declared = (
        specimen.model.parts.attribute_function,
        {a.name: a for a in specimen.domain.attributes},
    )
    for count in (1, 3):
        pictures = specimen.pictures[:count]
        given = function.functions[0](pictures.clone())
        require(isinstance(given, Mapping), "The attribute function must return a dict, by attribute name.")
        for name, values in given.items():
            require(name in declared, f"The attribute function reads {name!r}, which is not declared.")
            width, shape = declared[name].width, tuple(torch.as_tensor(values).shape)
            require(
                shape == (count, width) or (width == 1 and shape == (count,)),
                f"{name} of {count} picture(s) must be shaped {(count, width)}, and is {shape}.",
            )
        function(pictures.clone())  # refuses to leave an attribute out


def reading_ranges(specimen: Specimen) -> None:
    readings = _read(specimen, specimen.pictures)
    for attribute in specimen.domain.attributes:
        values = readings[attribute.name]
        values = values[values.isfinite().all(1)]
        require(2 * len(values) > len(specimen.pictures), f"{attribute.name} is NaN for most pictures.")
        if expected := attribute.unmet_range(values.tolist()):
            low, high = values.aminmax()
            require(False, f"{attribute.name} reads from {low:.3g} to {high:.3g}, and must be {expected}.")


def reading_repeatability(specimen: Specimen) -> None:
    pictures, function = specimen.pictures.clone(), specimen.model.parts.attribute_function
    first = function(pictures)
    require(
        torch.equal(pictures, specimen.pictures),
        "The attribute function changes its argument. Work on a copy.",
    )
    _require_same(
        specimen, first, function(pictures), 0.1, "from call to call. Is a network in training mode?"
    )


def reading_batch_independence(specimen: Specimen) -> None:
    each = [_read(specimen, picture) for picture in specimen.pictures.split(1)]
    alone = {name: torch.cat([one[name] for one in each]) for name in each[0]}
    together = _read(specimen, specimen.pictures)
    _require_same(specimen, together, alone, 0.1, "with the rest of the batch. Read each picture alone.")


def reading_at_any_size(specimen: Specimen) -> None:
    """Edits are measured on small previews and on photos' frames, not only at the generator's size."""
    pictures = specimen.pictures
    height, width = pictures.shape[2:]
    _read(specimen, resize(pictures[:2], (height // 2 + 1, width // 2 + 1)))
    doubled = _read(specimen, F.interpolate(pictures, scale_factor=2))
    _require_same(
        specimen, _read(specimen, pictures), doubled, 2, "with the picture's size. Call resize() first."
    )


def _read(specimen: Specimen, pictures: Tensor) -> dict[str, Tensor]:
    return specimen.model.parts.attribute_function(pictures.clone())


def _require_same(
    specimen: Specimen, first: Mapping[str, Tensor], second: Mapping[str, Tensor], tolerances: float, how: str
) -> None:
    for attribute in specimen.domain.attributes:
        pairs = [readings[attribute.name].nan_to_num().tolist() for readings in (first, second)]
        gap = median(map(attribute.distance, *pairs))
        require(gap <= tolerances * attribute.tolerance, f"{attribute.name} differs by {gap:.3g} {how}")


CHECKS = (
    reading_shapes,
    reading_ranges,
    reading_repeatability,
    reading_batch_independence,
    reading_at_any_size,
)
