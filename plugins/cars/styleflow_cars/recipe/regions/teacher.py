"""Model-labelled regions for the segmenter to learn from.

A small classifier reads DINOv2's patches. It learns from the outlines of parts, each of which allows only some
regions, and from `seeds.json`: patches from clusters that a model named. On a vivid car, colour then says which
pixels are paint, and the classifier learns from that too, which carries over to black, white and grey ones.
"""

import json
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
import torch
from PIL import Image
from torch import Tensor, nn
from torch.nn import functional as F

from styleflow_cars.paint_colour import colour_evidence
from styleflow_cars.paint_edges import with_crisp_paint
from styleflow_cars.recipe.regions.disguises import paint_strength, vivid_paint
from styleflow_cars.recipe.regions.photos import PARTS, CarPhoto
from styleflow_cars.region_network import GRID, PAINT, PIXELS
from styleflow_cars.regions import CAR, CLASSES
from styleflow_core.plugin import Dino, guided_filter, quick_precision, resize, to_image, to_tensor

SEEDS = Path(__file__).with_name("seeds.json")
"""For each region and photo, patch numbers in `GRID`."""
SIZE = PIXELS * GRID[0], PIXELS * GRID[1]
PANEL = ("paint", "trim", "plate", "lamps")
ALLOWED = {
    "none": ("background", "others", "paint", "trim", "plate"),
    "bumper": PANEL,
    "door": ("paint", "glass", "trim"),
    "trunk": PANEL,
    "tailgate": PANEL,
    "hood": ("paint", "trim"),
    "mirror": ("paint", "trim"),
    "glass": ("glass",),
    "light": ("lamps",),
    "wheel": ("wheels",),
}
ON_CAR = torch.tensor([name in CAR for name in CLASSES])
OUTLINE_ERROR, UNOUTLINED_REACH = 5, 61  # kernels, in pixels
RED, BLUE = 0, 2  # tail lamps pass for red paint, and the sky in windows for blue
STEPS, BATCH = 500, 1024


def picture_of(photo: CarPhoto) -> Tensor:
    return resize(to_tensor(Image.fromarray(photo.pixels)), SIZE)


def teach(photos: Sequence[CarPhoto], features: Tensor) -> list[Tensor]:
    """Each photo's shares (1, classes, *SIZE). `features` is (photos, *GRID, channels)."""
    torch.manual_seed(0)
    allowed = [_allowed(photo) for photo in photos]
    known = (
        torch.cat([resize(each.float(), GRID) > 0.2 for each in allowed]).permute(0, 2, 3, 1).flatten(0, 2)
    )
    outlined = (~known.all(1)).nonzero()[:, 0]
    lessons = [_seeds(photos), (outlined, known[outlined])]
    classifier, pictures = _fit(features, lessons), [picture_of(photo) for photo in photos]
    vivid = {
        index: _by_hue(picture, paint, _prior(classifier, features[index], allowed[index]), allowed[index])
        for index, picture in enumerate(pictures)
        if (paint := vivid_paint(picture)) is not None and paint.argmax() != BLUE
    }
    patches = torch.arange(len(known)).view(len(photos), -1)[list(vivid)].flatten()
    shares = torch.cat([resize(each, GRID) for each in vivid.values()]).permute(0, 2, 3, 1).flatten(0, 2)
    # Each patch is taught as one of its regions, by chance, so that a thin pillar keeps its share.
    drawn = [(patches, F.one_hot(shares.multinomial(1)[:, 0], len(CLASSES)).bool()) for _ in range(4)]
    classifier = _fit(features, [*lessons, *drawn], doubt=0.01)
    return [
        (
            vivid[index]
            if index in vivid
            else _with_edges(picture, _prior(classifier, features[index], allowed[index]))
        ).half()
        for index, picture in enumerate(pictures)
    ]


def _allowed(photo: CarPhoto) -> Tensor:
    """(1, classes, *SIZE): which regions each pixel may be."""
    if photo.parts is None:
        return torch.ones(1, 1, 1, 1, dtype=torch.bool).expand(1, len(CLASSES), *SIZE)
    table = np.array([[name in ALLOWED[part] for name in CLASSES] for part in PARTS], np.uint8)
    parts = cv2.resize(photo.parts, SIZE[::-1], interpolation=cv2.INTER_NEAREST_EXACT)
    hull = cv2.fillConvexPoly(np.zeros_like(parts), cv2.convexHull(cv2.findNonZero(parts)), (1,))
    near = cv2.dilate(hull, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (UNOUTLINED_REACH,) * 2))
    planes = [cv2.dilate(column[parts], np.ones((OUTLINE_ERROR,) * 2, np.uint8)) for column in table.T]
    for name in ("glass", "lamps"):  # quarter windows and fog lamps have no outline
        index = CLASSES.index(name)
        planes[index] = np.maximum(planes[index], cv2.erode(hull, np.ones((OUTLINE_ERROR,) * 2, np.uint8)))
    return (torch.from_numpy(np.stack(planes)) > 0)[None] & (
        torch.from_numpy(near > 0) | ~ON_CAR[:, None, None]
    )


def _seeds(photos: Sequence[CarPhoto]) -> tuple[Tensor, Tensor]:
    first = {photo.name: index * GRID[0] * GRID[1] for index, photo in enumerate(photos)}
    patches, regions = torch.tensor(
        [
            (first[name] + patch, CLASSES.index(region))
            for region, named in json.loads(SEEDS.read_text()).items()
            for name in named.keys() & first.keys()
            for patch in named[name]
        ]
    ).T
    order = patches.argsort(stable=True)
    return patches[order], F.one_hot(regions[order], len(CLASSES)).bool()


def _fit(features: Tensor, lessons: Sequence[tuple[Tensor, Tensor]], doubt: float = 0.1) -> nn.Module:
    """A lesson is some patches' numbers, and which regions each of them may be. `doubt` is the share that is wrong."""
    classifier = nn.Sequential(
        nn.Linear(Dino.CHANNELS, 96), nn.GELU(), nn.Dropout(0.3), nn.Linear(96, len(CLASSES))
    )
    optimiser = torch.optim.AdamW(classifier.parameters(), weight_decay=1, fused=True)
    for step in range(STEPS):
        optimiser.param_groups[0]["lr"] = 2e-3 * (1 - step / STEPS)
        chosen = [torch.randint(len(patches), (BATCH // len(lessons),)) for patches, _ in lessons]
        patches, allowed = (
            torch.cat([x[i] for x, i in zip(column, chosen, strict=True)])
            for column in zip(*lessons, strict=True)
        )
        with quick_precision(features.device):
            shares = classifier(features.flatten(0, 2)[patches].float()).float().softmax(1)
        optimiser.zero_grad()
        (-((shares * allowed).sum(1) + doubt).log()).mean().backward()
        optimiser.step()
    return classifier.eval().requires_grad_(False)


def _prior(classifier: nn.Module, patches: Tensor, allowed: Tensor) -> Tensor:
    shares = (classifier(patches.float()) / 1.5).softmax(2).permute(2, 0, 1)[None].contiguous()
    return F.normalize(resize(shares, SIZE) * allowed + 1e-9, p=1)


def _with_colour(picture: Tensor, prior: Tensor) -> Tensor:
    shares = prior
    for _ in range(2):
        evidence = colour_evidence(picture, shares[:, PAINT : PAINT + 1])
        shares = prior.clone()
        shares[:, PAINT] *= evidence[:, 0].clamp_max(2.5).exp()
        shares = F.normalize(shares, p=1)
    return shares


def _by_hue(picture: Tensor, paint: Tensor, prior: Tensor, allowed: Tensor) -> Tensor:
    """Pillars, roofs and mirrors are too thin for patches. Their colour finds them."""
    near = F.max_pool2d(prior[:, ON_CAR].sum(1, keepdim=True), 7, 1, 3)
    unpainted = ["wheels", "plate", *["lamps"] * (int(paint.argmax()) == RED)]
    possible = near * (1 - prior[:, [CLASSES.index(name) for name in unpainted]].sum(1, keepdim=True))
    found = possible.clamp_min(0) ** 3 * (3 * paint_strength(picture, paint) - 1).clamp(0, 1)
    prior[:, [PAINT]] += 3 * found * allowed[:, [PAINT]]
    shares = F.normalize(_with_colour(picture, F.normalize(prior, p=1)) ** 1.5, p=1)
    return _without_gaps(picture, paint, shares)


def _without_gaps(picture: Tensor, paint: Tensor, shares: Tensor) -> Tensor:
    """What is dark and colourless on a vivid car is a gap, a grille or a seal."""
    dark = (3 - 5 * (picture.amax(1, keepdim=True) + 1) / (paint.max() + 1)).clamp(0, 1)
    gap = dark * (1.6 - 7 * paint_strength(picture, paint)).clamp(0, 1)
    rest = shares.clone()
    rest[:, PAINT] = 0
    rest[:, CLASSES.index("trim")] += 0.01
    return shares.lerp(F.normalize(rest, p=1), gap)


def _with_edges(picture: Tensor, prior: Tensor) -> Tensor:
    shares = _with_colour(picture, prior)
    shares = F.normalize(guided_filter(shares, picture, 1.5) * shares.sqrt() + 1e-9, p=1)
    return shares.lerp(with_crisp_paint(shares, to_image(picture)), 0.6)
