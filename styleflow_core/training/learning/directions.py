"""For each new attribute, the move of w that changes its reading most, and the rest of the picture least.

With g the reading's mean gradient, the move is d = A⁻¹g / (gᵀA⁻¹g). Regression on samples would take A = Σ⁻¹, and
bring along all that goes with the attribute in the data: closed eyes would come with a frown and a heavier face.
Here A also has the picture's curvature, the change of the model's other attributes, and that of the regions' colours.
"""

from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor
from tqdm import tqdm

from styleflow_core.errors import StyleFlowError
from styleflow_core.flow.normalisation import ConditionalWhitening
from styleflow_core.models.parts import Parts
from styleflow_core.networks.encoder import Encoder
from styleflow_core.networks.precision import HalfPrecision
from styleflow_core.networks.reading_head import ReadingHead, feature_grid
from styleflow_core.training.dataset import FIRST_SEED
from styleflow_core.training.encoder_curvature import curvature_of, probe
from styleflow_core.training.learning.head_fitting import Legibility
from styleflow_core.training.learning.region_colours import region_colours
from styleflow_core.training.loop import seeded

PICTURES, PROBES = 48, 300
TRUNCATION = 0.8
DAMPED = 0.2  # of w's directions, the most visible, are avoided
HOLD = 100  # the cost of moving another attribute by one deviation, in squared deviations of w
TINT = 0.005  # on the pictures' scale: a change of a region's colour that costs as much as one deviation of w
SLACK = 0.2  # between a categorical attribute's choices, which cannot all be set exactly
FARTHEST = 15  # deviations of w, for a change from one side's examples to the other's


@dataclass(frozen=True)
class Direction:
    """A linear model of one attribute's code."""

    code: Tensor
    """(codes,), at `centre`."""
    centre: Tensor
    gradient: Tensor
    """(codes, width)."""
    move: Tensor
    """(codes, width): what raises each code by one."""
    sensitivity: float
    """How much the code changes over one deviation of w, in the direction where that is most."""

    def towards(self, w: Tensor, codes: Tensor) -> Tensor:
        return (codes - self.code - (w - self.centre) @ self.gradient.T) @ self.move


def find_directions(
    parts: Parts, head: ReadingHead, changing: Mapping[str, Container[str]]
) -> dict[str, Direction]:
    """`changing` has, for each attribute, the regions whose colour is free."""
    generator, to_w = parts.generator, (parts.prior.axes * parts.prior.deviations).cpu()
    w = generator.draw(list(range(FIRST_SEED, FIRST_SEED + PICTURES)), TRUNCATION)
    with seeded(0):
        measured, tints = zip(
            *(_gradients(parts, head, each) for each in tqdm(w, "gradients", delay=2)), strict=True
        )
    cost, directions = _cost(parts, to_w), {}
    for attribute in head.attributes:
        codes, gradients = (
            torch.stack(each) for each in zip(*(m[attribute.name] for m in measured), strict=True)
        )
        if attribute.width > 1:  # only the differences between choices count
            gradients = gradients - gradients.mean(1, keepdim=True)
        white = gradients.mean(0) @ to_w
        held = [tint for each in tints for name, tint in each.items() if name not in changing[attribute.name]]
        tinting = torch.stack([*held, 0 * to_w[0]]) @ to_w / TINT
        cheapest = torch.linalg.solve(cost + tinting.T @ tinting / PICTURES, white.T).T
        response = cheapest @ white.T
        slack = SLACK * (attribute.width - 1) / attribute.width * response.diagonal().mean() + 1e-20
        move = torch.linalg.solve(response + slack * torch.eye(len(response)), cheapest) @ to_w.T
        # Two halves agree only in what is no noise.
        first, second = (half.mean(0) @ to_w for half in gradients.chunk(2))
        sensitivity = (first * second).sum(1).mean().clamp_min(0).sqrt().item()
        directions[attribute.name] = Direction(
            codes.mean(0), w.mean(0).cpu(), gradients.mean(0), move, sensitivity
        )
    return directions


def require_reach(directions: Mapping[str, Direction], legibilities: Sequence[Legibility]) -> None:
    for each in legibilities:
        name = each.attribute.name
        if (share := directions[name].sensitivity / (2 * each.deviation)) < 1 / FARTHEST:
            raise StyleFlowError(
                f"The generator cannot draw {name}: its pictures vary by only {share:.0%} of the difference "
                "between the examples. It can draw only what its own training pictures showed."
            )


@torch.enable_grad()
def _gradients(
    parts: Parts, head: ReadingHead, w: Tensor
) -> tuple[dict[str, tuple[Tensor, Tensor]], dict[str, Tensor]]:
    """Each attribute's code with its gradient, and the gradient of a random mixture of each region's colours."""
    w = w.detach().requires_grad_()
    picture = parts.preview.cheapest(parts.generator.broadcast(w[None]))

    def gradient(value: Tensor) -> Tensor:
        return torch.autograd.grad(value, w, retain_graph=True)[0].cpu()

    codes = head.codes(feature_grid(parts.perceptual, picture))
    return (
        {
            name: (code[0].detach().cpu(), torch.stack([*map(gradient, code[0])]))
            for name, code in codes.items()
        },
        {
            name: gradient(colour @ torch.randn(3).to(colour))
            for name, colour in region_colours(parts, picture).items()
        },
    )


def _cost(parts: Parts, to_w: Tensor) -> Tensor:
    """A, over whitened w."""
    factor = _curvature(parts).cpu() @ to_w
    sizes = torch.linalg.svdvals(factor)
    unit = sizes[min(round(DAMPED * len(to_w)), len(sizes) - 1)].clamp_min(1e-3 * sizes[0])
    cost = torch.eye(len(to_w)) + factor.T @ factor / unit**2
    for attribute in parts.domain.all_attributes:
        flow = parts.editor.of(attribute.name).flow
        if attribute.name in flow.columns and isinstance(first := flow.cnf.first, ConditionalWhitening):
            dragged = first.implied(first.centre + to_w.T.to(parts.device))[:, flow.columns[attribute.name]]
            cost += HOLD * (dragged @ dragged.T).cpu()
    return cost


def _curvature(parts: Parts) -> Tensor:
    """For all rows moved together. Our encoder keeps it."""
    if isinstance(parts.encoder, Encoder):
        return parts.encoder.curvature[0, 0]
    generator = parts.generator
    codes = generator.broadcast(generator.draw(list(range(FIRST_SEED, FIRST_SEED + PROBES)), TRUNCATION))
    with seeded(0):
        probes = probe(HalfPrecision(parts.preview), parts.perceptual, codes, render=False)
    return curvature_of(probes, parts.prior)[0]
