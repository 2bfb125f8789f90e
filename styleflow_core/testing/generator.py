"""Checks of a generator."""

import torch
from torch import Tensor

from styleflow_core.networks.generators.generator import Generator
from styleflow_core.testing.check import require, require_floats
from styleflow_core.testing.specimen import Specimen

ROUNDING = 0.01  # about one level of 255


def generator_shapes(specimen: Specimen) -> None:
    generator = specimen.generator
    require(isinstance(generator, Generator), "The generator must subclass styleflow_core.plugin.Generator.")
    require_floats("w_avg", generator.w_avg, (generator.w_dim,))
    require_floats("The result of map", generator.map(torch.ones(2, generator.z_dim)), (2, generator.w_dim))
    require_floats("The result of synthesize", specimen.drawing, (1, 3, *generator.size))


def generator_range(specimen: Specimen) -> None:
    low, high = specimen.pictures.aminmax()
    overshoots = (specimen.pictures.abs() > 1.5).float().mean() > 0.05
    stops_at_grey = 0 <= low < 0.1  # as pictures in 0…1 do
    require(
        not (overshoots or stops_at_grey),
        f"Pictures span {low:.2f} to {high:.2f}. Scale them so that −1 is black and 1 is white.",
    )


def generator_mean(specimen: Specimen) -> None:
    generator = specimen.generator
    require("w_avg" not in vars(generator), "w_avg would stay behind on the CPU. Use register_buffer.")
    w = generator.draw(list(range(256)), truncation=1)
    require(
        (w.mean(0) - generator.w_avg).norm() < 0.35 * w.std(0).norm(),
        "w_avg is not the mean of map's results, so truncation would distort. Use estimate_w_avg().",
    )


def generator_determinism(specimen: Specimen) -> None:
    first = specimen.drawing
    require(
        _alike(first, specimen.generator.synthesize(specimen.codes[:1])),
        "One seed gives two pictures. Keep any noise in a buffer.",
    )
    rebuilt = Specimen(specimen.load).drawing
    require(_alike(first, rebuilt), "The generator differs each time it is built. Load or seed its weights.")


def generator_batch_independence(specimen: Specimen) -> None:
    generator, codes = specimen.generator, specimen.codes
    remedy = "depends on the rest of the batch. Look for a statistic or a reshape across dimension 0."
    require(_alike(generator.draw([0], 0.7), codes[:1, 0]), f"map {remedy}")
    require(_alike(specimen.drawing, generator.synthesize(codes[:2])[:1]), f"synthesize {remedy}")


def generator_keeps_its_input(specimen: Specimen) -> None:
    ws = specimen.codes[:1]
    specimen.generator.synthesize(ws)
    require(torch.equal(ws, specimen.codes[:1]), "synthesize changes its argument. Work on a copy.")


def generator_gradients(specimen: Specimen) -> None:
    ws = specimen.codes[:1].requires_grad_()
    with torch.enable_grad():
        picture = specimen.generator.synthesize(ws)
        if picture.requires_grad:
            picture.square().mean().backward()
    require(
        ws.grad is not None and ws.grad.any(),
        "No gradient passes through synthesize, so photos cannot be projected. "
        "Avoid no_grad, detach, NumPy and hard thresholds.",
    )
    require(
        ws.grad is not None and ws.grad.isfinite().all(), "The gradient of synthesize holds NaN or infinity."
    )


def _alike(first: Tensor, second: Tensor) -> bool:
    return torch.allclose(first, second, atol=ROUNDING)


CHECKS = (
    generator_shapes,
    generator_range,
    generator_mean,
    generator_determinism,
    generator_batch_independence,
    generator_keeps_its_input,
    generator_gradients,
)
