"""Model-labelled regions with true edges, for the refiner to learn from.

The region network and the teacher's classifier say roughly what is where, and the portraits' masks who the subject is.
SAM then outlines each region, and matting gives the person true edges, and the hair its strands.
"""

import numpy as np
import torch
from torch import Tensor, nn

from styleflow_core.plugin import blur, erode, guided_filter, ramp, resize
from styleflow_faces.recipe.matting import matted
from styleflow_faces.recipe.outlining import Outliner
from styleflow_faces.recipe.sideburns import with_sideburns
from styleflow_faces.recipe.teacher import SEEDED, with_landmarks
from styleflow_faces.refiner import ZOOM
from styleflow_faces.regions import CLASSES

NAMES = ("background", "others", *SEEDED)
NUMBERS = torch.tensor([CLASSES.index(name.removeprefix("sun")) for name in NAMES])
THINGS = (
    SEEDED,
    ("face", "ears", "beard", "glasses", "sunglasses"),
    *((name,) for name in ("front", "clothes", "neck", "hat", "hair", "sunglasses")),
)
"""The regions that SAM takes for one thing."""
DOUBT, OUTLINE_WEIGHT = 0.02, 0.7  # of the rough shares, and of SAM's logits beside their logarithms
LEAST_TRUST = 0.004  # in the hair's mask, where the picture's colours say nothing


@torch.no_grad()
def first_guess(rough: Tensor, features: Tensor, classifier: nn.Module, mask: Tensor | None) -> Tensor:
    """Shares of `NAMES`, from the region network's `rough` ones, the last block's features and the person's mask."""
    size = rough.shape[2], rough.shape[3]
    outline, parts = (resize(head(features).permute(0, 3, 1, 2), size) for head in classifier.children())
    parts, anyone = parts.softmax(1), outline.sigmoid()
    mask = 1 - rough[:, :2].sum(1, keepdim=True) if mask is None else resize(mask, size)
    seen = rough[:, NUMBERS[2:]]
    seen[:, SEEDED.index("face")] += rough[:, CLASSES.index("eyes") :].sum(1)
    seen[:, -2:] *= parts[:, -2:] / parts[:, -2:].sum(1, keepdim=True).clamp_min(1e-9)  # which glasses
    parts = (parts + seen) / (1 + seen.sum(1, keepdim=True))
    person = blur(mask, 1.2).lerp(anyone * blur(mask, 6), 0.3)
    neighbour = (anyone > 0.9) * (erode(1 - person, 5) > 0.99)
    return torch.cat([(1 - person) * ~neighbour, neighbour, person * parts], 1)


def label(
    picture: Tensor, guess: Tensor, outliner: Outliner, points: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each pixel's number in `CLASSES` behind the hair, and the hair's matte. `points` are dlib's landmarks."""
    size, small = (picture.shape[2], picture.shape[3]), resize(picture, (guess.shape[2], guess.shape[3]))
    found = guided_filter(_outlined(picture, guess, outliner), small, 0.8)
    shares = torch.zeros(1, len(CLASSES), *small.shape[2:]).index_add(1, NUMBERS, found)
    shares = with_sideburns(shares, small, small.shape[3] / ZOOM)
    behind = shares + blur(shares, 3) / 10 + blur(shares, 12) / 100
    behind[:, CLASSES.index("hair")] = -1
    numbers = resize(behind, size)[0].permute(1, 2, 0).contiguous().argmax(2).byte().numpy()
    is_shaded = resize(found[:, [NAMES.index("sunglasses")]], size)[0, 0].numpy() > 0.5
    matte = _hair_matte(picture, resize(shares, size))
    numbers = with_landmarks(numbers, points, is_shaded)
    return on_their_edges(picture, torch.from_numpy(numbers), matte).numpy(), (
        255 * matte[0, 0]
    ).round().byte().numpy()


def on_their_edges(picture: Tensor, numbers: Tensor, hair: Tensor) -> Tensor:
    """SAM's outline runs a pixel or two inside the person's."""
    regions = torch.zeros(1, len(CLASSES), *numbers.shape).scatter_(1, numbers[None, None].long(), 1)
    person = 1 - regions[:, :1] * (1 - hair)
    trust = ramp((blur(person, 2.5) - 0.45).abs(), 0.4, 0.44) + (hair > 0.3) + LEAST_TRUST
    is_person = (matted(picture, person, trust) > 0.4)[0, 0]
    nearest = 1 + blur(regions[:, 1:], 3)[0].permute(1, 2, 0).contiguous().argmax(2).byte()
    is_clear = ((blur(hair, 2) < 0.15) & (trust < 1))[0, 0]
    return numbers.where(~is_clear, is_person * numbers.where(numbers > 0, nearest))


def _outlined(picture: Tensor, guess: Tensor, outliner: Outliner) -> Tensor:
    members = torch.tensor([[name in thing for name in NAMES] for thing in THINGS]).float()
    # The classifier takes sideburns and temples for ears.
    outlines = outliner(
        picture, torch.einsum("tn,bnhw->bthw", members, guess), guess[:, [NAMES.index("ears")]]
    )
    logits = (guess + DOUBT).log() + OUTLINE_WEIGHT * torch.einsum("tn,bthw->bnhw", members, outlines)
    return logits.masked_fill(blur(guess, 5) < DOUBT, -30).softmax(1)


def _hair_matte(picture: Tensor, shares: Tensor) -> Tensor:
    """The mask is trusted well within the hair, well outside it, and on what may have the hair's colour."""
    hair = ramp(shares[:, [CLASSES.index("hair")]], 0.35, 0.65)
    solid = shares[:, [CLASSES.index(name) for name in ("hat", "beard", "glasses", "front")]]
    near = blur(hair, 3.5).maximum(shares[:, [CLASSES.index("background")]] * blur(hair, 8))
    trust = ramp(near, 0.93, 0.99) + ramp(near, 0.025, 0.005) + ramp(solid.sum(1, keepdim=True), 0.6, 0.95)
    return ramp(matted(picture, hair, trust + LEAST_TRUST), 0.06, 0.92)
